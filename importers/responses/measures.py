"""What a response measures, and which end is sensitive, as far as a name tells."""

import re
from dataclasses import replace

import pandas as pd

from analysis.data.dataset import Measure
from analysis.wording import words

_POTENCY = r"(ic|ec|gi|lc|ld|gr|gec) ?50"
# The first that fits counts; in a table of several measures, the first is the one that gets the drug's plain name.
_MEASURES = {
    rf"(p|(n|neg|minus) ?log ?(10)? ?){_POTENCY}": Measure("p{}", "high"),
    rf"ln ?{_POTENCY}|{_POTENCY} ln": Measure("ln {}", "low"),
    rf"log ?(2|10)? ?{_POTENCY}|{_POTENCY} log ?(2|10)?": Measure("log {}", "low"),
    r"ic ?50s?": Measure("IC50", "low", needs_log=True),
    r"act ?area|activity area": Measure("activity area", "high"),
    r"gr ?aoc": Measure("GR AOC", "high"),
    r"aac|aoc": Measure("area above the curve", "high"),
    r"auc recomputed": Measure("AUC", "high"),  # PharmacoGx's name for the area above the curve
    r"aucs?|area under (the )?curve": Measure("AUC", "low"),
    _POTENCY: Measure("{}", "low", needs_log=True),
    r"gr ?max": Measure("GRmax", "low"),
    r"gr ?inf": Measure("GRinf", "low"),
    r"dss\d?": Measure("drug sensitivity score", "high"),
    r"viability": Measure("viability", "low"),
    r"inhibition": Measure("inhibition", "high"),
    r"nci ?60 z ?scores?": Measure("activity z-score", "high"),  # CellMiner's, of −log GI50
    r"log ?fold ?change|lfc|log ?2?fc": Measure("log fold change", "low"),
}
AREAS = ("AUC", "area above the curve", "activity area")
# What the user may say that a response is.
CHOOSABLE = {
    name: replace(measure, name=name)
    for measure in _MEASURES.values()
    for name in dict.fromkeys(measure.name.format(potency) for potency in ("IC50", "EC50", "GI50"))
} | {Measure().name: Measure()}
_SMALLEST_PILE = 0.1


def is_potency(measure: Measure) -> bool:
    """A concentration of half effect, or its logarithm."""
    return measure.name.endswith("50")


def may_be_potency(measure: Measure) -> bool:
    """Return whether the measure is a potency, or is not known."""
    return is_potency(measure) or measure.name == Measure().name


def _words(name: str) -> str:
    return words(re.sub(r"(^|[\s(_])[-−]\s*(?=log)", " neg ", name.replace("₅₀", "50"), flags=re.IGNORECASE))


def _found(name: str) -> list[tuple[int, Measure]]:
    rest, found = _words(name), []
    for rank, (pattern, measure) in enumerate(_MEASURES.items()):
        if match := re.search(rf"\b({pattern})\b", rest):
            potency = re.search(_POTENCY, match[0])
            found.append((rank, replace(measure, name=measure.name.format(potency and f"{potency[1].upper()}50"))))
            rest = rest.replace(match[0], "")
    return found


def measure_in(name: str) -> Measure | None:
    """None if the name states no measure, or several."""
    found = _found(name)
    return found[0][1] if len(found) == 1 else None


def measure_rank(name: str) -> int:
    """Return the place of a name's measure in the order of preference. One that states none comes last."""
    return next((rank for rank, _ in _found(name)), len(_MEASURES))


def screen_in(file_name: str) -> str:
    """What is left of a file's name without its measure: 'response_gdsc1_ln_ic50.tsv' gives 'gdsc1'."""
    rest = _words(re.sub(r"(\.(tsv|csv|txt|xlsx?|parquet|gz|zip)\b)+", " ", file_name, flags=re.IGNORECASE))
    for pattern in (*_MEASURES, r"responses?|drugs?|fitted|dose|data"):
        rest = re.sub(rf"\b({pattern})\b", "", rest)
    return " ".join(rest.split())


def share_at_top_dose(values: pd.Series, measure: Measure) -> float:
    """Screens report the top dose where the drug never worked, which piles the values up at their resistant end."""
    values = values.dropna()
    if values.nunique() < 3 or not may_be_potency(measure):
        return 0.0
    piled = values == (values.min() if measure.sensitive == "high" else values.max())
    return float(piled.mean()) if piled.sum() >= 3 and piled.mean() >= _SMALLEST_PILE else 0.0
