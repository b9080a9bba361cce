"""The forest of some studies, with their random-effects mean."""

from collections.abc import Mapping, Sequence

from analysis.stats.pooling import pool
from analysis.validation.assess import MIN_TO_JUDGE
from analysis.validation.clinical.endpoint import Endpoint
from analysis.validation.clinical.figures import Forest
from analysis.validation.result import ScoreTests

MIN_EVENTS_IN_STUDY = 2
MAX_STUDIES = 100
MIN_STUDIES_TO_DECIDE = 5  # fewer say too little about how studies differ
STUDIES = "studies"


def forest(studies: Mapping[str, Endpoint], of: str, repeated: Mapping[str, int] | None = None) -> Forest | None:
    """Return the forest of these `studies` of one endpoint, or None if fewer than two are large enough to list."""
    listed = {name: study for name, study in studies.items() if len(study.rows) >= MIN_TO_JUDGE}
    if not 2 <= len(listed) <= MAX_STUDIES:
        return None
    parts = [study.standardised().part(name, MIN_EVENTS_IN_STUDY) for name, study in listed.items()]
    return Forest(
        kind=next(iter(listed.values())).kind,
        label=", ".join(dict.fromkeys(study.label for study in listed.values())),
        of=of,
        studies=parts,
        pooled=pool({part.name: part.effect for part in parts}),
        too_small=sum(len(study.rows) for name, study in studies.items() if name not in listed),
        repeated=dict(repeated or {}),
    )


def allow_for_studies(score: ScoreTests, forests: Sequence[Forest]) -> ScoreTests:
    """Return a cohort's tests, with the pooled effect deciding where it does not bear out the stratified one.

    A stratified test takes the effect to be the same in every study, so one large study can carry it.
    """
    kind = "survival" if score.hazard else "response"
    pooled = next((each.pooled for each in forests if each.kind == kind and each.of == STUDIES), None)
    if pooled is None or len(pooled.weights) < MIN_STUDIES_TO_DECIDE or score.shuffled_p is not None:
        return score
    if score.verdict in (None, "inconclusive") or pooled.effect.verdict == score.verdict:
        return score
    return score.model_copy(update={"pooled": pooled.effect, "verdict": "inconclusive"})
