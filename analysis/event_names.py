"""Which columns of events cannot be read without asking. The import, the form and the run must agree on it."""

import re

_REVERSING = re.compile(
    r"(?<!li)cens[a-z]*|cnsr|alive|living|^surviv(al|ed|or)$"
    r"|(?:^event|^disease|^relapse|^recurrence|^progression|^metastasis)[\W_]?free(?=$|[\W_]at[\W_])",
    re.IGNORECASE,
)
_LEGEND = re.compile(r"\b0 ?[=:] ?(event|dead|death|died|deceased|yes|progress|relaps|recurr)", re.IGNORECASE)


def may_be_reversed(column: str) -> bool:
    """Whether 1 or "yes" may mean that the event did not happen: "censored", "relapse_free", "status (0=dead)"."""
    return bool(_REVERSING.search(column) or _LEGEND.search(column))
