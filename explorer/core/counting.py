"""Choosing a number of clusters from their scores, within a user's bounds."""

from collections.abc import Mapping

TRIED = 20


def tried_counts(between: tuple[int, int] | None) -> range:
    """The counts that are worth the time to score: the first few within the bounds."""
    least, most = between or (1, TRIED)
    return range(least, min(most + 1, least + TRIED))


def best_count(scores: Mapping[int, float], between: tuple[int, int] | None = None) -> int:
    """The best within the bounds, or the least allowed if none of those could be scored."""
    least, most = between or (1, max(scores, default=1))
    allowed = (count for count in scores if least <= count <= most)
    return max(allowed, key=scores.__getitem__, default=least)
