"""What a method has to say about its answer."""

from explorer.language import N_, Nn_
from explorer.notes import Wording


class Clustering(Wording):
    VERBATIM = N_("{text}")  # from a project that saved its notes as sentences
    STOPPED_SHORT = Nn_(
        "Stopped after {count:,} iteration, at a gap of {gap:.1e}.",
        "Stopped after {count:,} iterations, at a gap of {gap:.1e}.",
    )
