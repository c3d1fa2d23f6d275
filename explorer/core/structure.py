"""What a set of clusters is."""

from enum import StrEnum


class Structure(StrEnum):
    NATURAL = "natural"  # groups with valleys between them
    SEGMENTS = "segments"  # a division of rows that have no gaps, along related columns
    NONE = "none"  # one cluster, or an arbitrary division of noise
