"""What was done to rows and columns before clustering."""

from explorer.notes import Wording


class Preparing(Wording):
    pass
