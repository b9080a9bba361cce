"""Names and numbers as words: for matching, and for messages, notes and methods paragraphs."""

import re
from collections.abc import Iterable
from difflib import get_close_matches


def words(header: str) -> str:
    """A name as lower-case words, for matching: 'SangerModelID' and 'SANGER_MODEL_ID' give 'sanger model id'."""
    return " ".join(re.findall(r"[^\W_]+", re.sub("(?<=[a-z]{2})(?=[A-Z])", " ", header).lower()))


def listed(names: Iterable[object], limit: int = 6) -> str:
    """The first few names, for a message."""
    texts = [str(name) for name in names]
    return ", ".join(texts[:limit]) + (f" and {len(texts) - limit:,} more" if len(texts) > limit else "")


def suggest(name: str, known: Iterable[object]) -> str:
    """A sentence that offers the nearest names, or else the first few."""
    by_key = {str(option).casefold(): option for option in known}
    longer = [key for key in by_key if key.startswith(name.casefold())]
    if close := longer[:6] or get_close_matches(name.casefold(), by_key):
        return f"Did you mean {' or '.join(str(by_key[key]) for key in close)}?"
    return f"It has: {listed(by_key.values())}." if by_key else "It has none."


def counted(count: int, one: str, several: str) -> str:
    """Return 'one gene' or '3 genes', given the count and both forms of the noun."""
    return f"one {one}" if count == 1 else f"{count} {several}"


def signed(value: float, form: str = "g") -> str:
    """Return the value in the format `form`, with a true minus sign."""
    return format(value, form).replace("-", "−")


def bound_digits(bound: float, chance: float) -> int:
    """Return the decimals of an interval's bound: a third where two would hide which side of `chance` it lies on."""
    return 3 if round(bound, 3) != round(bound, 2) == chance else 2


def p_text(p: float) -> str:
    """Return 'p = 0.03', with a third digit where two would hide which side of 0.05 it lies on."""
    return "p < 0.001" if p < 0.001 else f"p = {p:.3g}" if round(p, 3) == 0.05 else f"p = {p:.2g}"
