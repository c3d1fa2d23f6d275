"""Counts and lists inside one-line messages."""

from collections.abc import Sequence


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def quoted(text: str) -> str:
    """A user's text, cut short and on one line."""
    line = " ".join(text[:200].split())
    return f'"{line}"' if len(line) <= 40 else f'"{line[:39]}…"'


def listed(items: Sequence[str], most: int = 4) -> str:
    rest = len(items) - most
    return ", ".join(items[:most]) + (f" and {rest:,} more" if rest > 0 else "")
