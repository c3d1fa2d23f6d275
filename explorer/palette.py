"""The clusters' colours, for the window and the report alike."""

from colorsys import hls_to_rgb
from functools import lru_cache

# Okabe and Ito's and Paul Tol's colours, which colour-blind readers can tell apart, less those
# that vanish on white or on black.
_LEADING = (
    "#2b83c6", "#e69f00", "#009e73", "#cc79a7", "#d55e00", "#56b4e9",
    "#999933", "#aa4499", "#44aa99", "#cc3355", "#7766cc", "#a6761d",
)  # fmt: skip
_RAMP = ((82, 52, 140), (52, 104, 150), (33, 152, 140), (104, 198, 96), (232, 212, 40))
_GOLDEN_TURN = 0.618033988749895
UNASSIGNED = "#9aa0a6"
# On a heat map, a mean this many standard deviations from the overall mean gets the full colour.
HEAT_SATURATION = 2.0


@lru_cache(1 << 15)
def colour(identity: int) -> str:
    """The colour of the cluster with this identity, as #rrggbb."""
    if identity < len(_LEADING):
        return _LEADING[identity]
    lightness = (0.42, 0.66, 0.54)[identity % 3]
    channels = hls_to_rgb(identity * _GOLDEN_TURN % 1, lightness, 0.58)
    return "#" + "".join(f"{round(255 * channel):02x}" for channel in channels)


def ramp(share: float) -> str:
    """A colour for an amount from 0 to 1, which brightens evenly as viridis does."""
    place = share * (len(_RAMP) - 1)
    below = min(int(place), len(_RAMP) - 2)
    ends = zip(_RAMP[below], _RAMP[below + 1], strict=True)
    return "#" + "".join(f"{round(a + (b - a) * (place - below)):02x}" for a, b in ends)
