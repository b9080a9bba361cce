"""What the controls say about a verdict, in plain words."""

import pandas as pd

from analysis.evidence.control_cohorts import OTHER_DRUGS, RANDOM
from analysis.evidence.tissue_control import DIFFERENCE, MODEL, RESAMPLES, TISSUE, WITHIN
from analysis.stats.effect import Verdict
from analysis.tables import Tables
from analysis.wording import listed, signed

RIVALS = {RANDOM: "random genes", OTHER_DRUGS: "other drugs' models"}


def controls_sentence(tables: Tables) -> tuple[Verdict | None, str]:
    """Return the verdict and its sentence. Supported means that the model works, and passes every control tried."""
    findings = []
    if (ranks := tables.get("control_ranks")) is not None:
        findings.append(_in_cohort(ranks[ranks["cohort"] == ranks["cohort"].iloc[0]]))
        in_patients = ranks[
            ~ranks["statistic"].str.startswith("Spearman") & (ranks["cohort"] != ranks["cohort"].iloc[0])
        ]
        if len(opposite := in_patients["cohort"][in_patients["model_verdict"] == "opposite"].unique()):
            findings.append((False, f"In {listed(opposite)} it separates patients the wrong way round."))
    if (tissue := tables.get("tissue_control")) is not None:
        findings.append(_on_cell_lines(tissue.set_index("predictor")))
    if not findings:
        return None, "No control could be tried: there are too few outcomes that the model never saw."
    verdict: Verdict = "supported" if all(passed for passed, _ in findings) else "inconclusive"
    return verdict, " ".join(sentence for _, sentence in findings)


def _in_cohort(ranks: pd.DataFrame) -> tuple[bool, str]:
    def rivals(rows: pd.DataFrame, joint: str) -> str:
        return joint.join(
            f"{RIVALS[row.control]} ({row.as_good:,} of {row.controls:,} do as well)" for row in rows.itertuples()
        )

    first = ranks.iloc[0]
    who = "samples" if first["statistic"].startswith("Spearman") else "patients"
    separates = first["model_verdict"] == "supported"
    beaten, unbeaten = rivals(ranks[ranks["passed"]], " and "), rivals(ranks[~ranks["passed"]], " or ")
    claim = {
        "supported": f"separates {who} in {first['cohort']}",
        "inconclusive": f"is not shown to separate {who} in {first['cohort']}",
        "opposite": f"separates {who} in {first['cohort']} the wrong way round",
    }[first["model_verdict"]]
    if beaten:
        claim += f", {'and' if separates else 'though it'} does better than {beaten}"
    if unbeaten:
        claim += f", {'but' if separates or beaten else 'and does'} no better than {unbeaten}"
    return separates and not unbeaten, f"The model {claim}."


def _on_cell_lines(estimates: pd.DataFrame) -> tuple[bool, str]:
    model, tissue, within = (signed(value, ".2f") for value in estimates["value"].fillna(0)[[MODEL, TISSUE, WITHIN]])
    verdict = estimates["verdict"][DIFFERENCE]
    claim = {"supported": "beats", "inconclusive": "is not shown to beat", "opposite": "does worse than"}[verdict]
    sentence = f"On held-out cell lines the model {claim} guessing from the tissue alone (r {model} against {tissue})"
    if verdict != "supported" and estimates["verdict"][WITHIN] == "supported":
        sentence += f", though it does rank lines within a tissue (r {within})"
    return verdict == "supported", f"{sentence}."


def controls_methods(tables: Tables, random_signature: str, top_share: float) -> str:
    """Return the methods paragraph for the controls that `tables` holds."""
    sentences = []
    if (ranks := tables.get("control_ranks")) is not None:
        counts = dict(zip(ranks["control"], ranks["controls"], strict=True))
        sentences += [f"The model was ranked among {counts[RANDOM]:,} random signatures.", random_signature]
        if OTHER_DRUGS in counts:
            sentences.append(f"It was also ranked among ridge models of {counts[OTHER_DRUGS]:,} other drugs.")
        sentences.append(
            f"All scored the same harmonised samples, one value for each unit, and were compared within strata by "
            f"{' or '.join(ranks['statistic'].unique())}, in the predicted direction. "
            f"A control was passed if at most {top_share * 100:g}% did as well."
        )
        if ranks["statistic"].str.startswith("Cox").any():
            sentences.append("The Cox z-score is the signed square root of the likelihood-ratio statistic.")
    if "tissue_control" in tables:
        sentences.append(
            "Each held-out cell line was also predicted by its tissue's mean in the other folds. The difference in "
            f"correlation has a standard error from {RESAMPLES} paired bootstrap samples, multiplied by √2."
        )
    return " ".join(sentences)
