"""Numbers as people read them."""

import math

from explorer.language import _


def plain_number(value: float, beside: float = math.nan) -> str:
    """Three significant digits, or as many as it takes to tell `value` from `beside`."""
    if not math.isfinite(value):
        return "–"
    sizes = [(abs(value), 2), (abs(value - beside), 1)]
    decimals = max(
        (extra - math.floor(math.log10(size)) for size, extra in sizes if 0 < size < math.inf),
        default=0,
    )
    if abs(value) >= 1e15 or decimals > 9:
        return f"{value:.{3 if abs(value) < 1e-6 else 6}g}"
    text = f"{value:,.{max(decimals, 0)}f}"
    return text.rstrip("0").rstrip(".") if "." in text else text


def short_exponent(text: str) -> str:
    """1e-07 as 1e-7, and 1e+06 as 1e6."""
    return text.replace("e-0", "e-").replace("e+0", "e")


def percent(share: float) -> str:
    """Never rounds a few to 0% or nearly all to 100%."""
    if 0 < share < 0.005:
        return _("under 1%")
    return _("over 99%") if 0.995 <= share < 1 - 1e-12 else f"{share:.0%}"
