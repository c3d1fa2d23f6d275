"""Which cluster is which from run to run, so that each keeps its colour."""

from itertools import count

from explorer.analysis.explain.compare import inherit_identities
from explorer.analysis.result import Result


def steady_identities(
    result: Result, home: Result | None, previous: Result | None
) -> tuple[int, ...]:
    """Identities from `home`, the first answer, and for the other clusters from `previous`.

    Following `previous` alone would reshuffle the colours on every trip to the slider's ends.
    """
    at_home = set(home.identities) if home else set()
    known = at_home | set(previous.identities if previous else ())
    first = inherit_identities(home, result, at_home)
    second = inherit_identities(previous, result, known)
    taken = at_home.intersection(first)
    kept = [
        one if one in at_home else other if other in known and other not in taken else None
        for one, other in zip(first, second, strict=True)
    ]
    used = set(kept) | at_home
    unused = (identity for identity in count() if identity not in used)
    return tuple(next(unused) if identity is None else identity for identity in kept)
