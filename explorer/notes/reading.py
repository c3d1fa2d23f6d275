"""What was assumed or skipped while a file became a table."""

from explorer.notes import Wording


class Reading(Wording):
    pass
