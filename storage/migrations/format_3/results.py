"""A result's dictionary of facts becomes typed records, and each cohort's figures are kept once.

This works on plain JSON, so that it goes on working when the types change.
"""

import json
from pathlib import Path
from typing import Any

import pandas as pd
import sqlalchemy as sa

from storage.files import whole_file

Json = dict[str, Any]

DESCRIPTION = "n_held_out n_in_sample n_unscored harmonisation missing_genes missing_weight cutoff cutoff_source"
CALLS = "true_positives false_positives false_negatives true_negatives accuracy sensitivity specificity ppv npv f1 mcc"


def convert_result(folder: Path) -> None:
    """Convert one run's folder in place. A summary that is missing or damaged stays so, and fails only its run."""
    path = folder / "summary.json"
    try:
        summary = json.loads(path.read_bytes())
    except (FileNotFoundError, ValueError):
        return
    if "facts" in summary:
        for table in ("predictions", "arm_scores"):
            _add_grouping(folder / f"{table}.parquet")
        _replace(path, _summary(summary))
    (folder / "cohorts.parquet").unlink(missing_ok=True)


def list_files(folder: Path) -> None:
    """Record a converted result's files in its provenance, so that the loss of one is noticed."""
    path = folder / "provenance.json"
    try:
        provenance = json.loads(path.read_bytes())
    except (FileNotFoundError, ValueError):
        return
    if "files" not in provenance:
        names = {each.name for each in folder.glob("[!.]*")} | {"summary.json"}
        _replace(path, provenance | {"files": sorted(names - {path.name})})


def _replace(path: Path, content: Json) -> None:
    with whole_file(path) as file:
        file.write(json.dumps(content).encode())


def list_deciding_figures(database: sa.Connection, home: Path) -> None:
    """Give each run's record the figure that decided it, from its converted summary, for the list of runs."""
    jobs = sa.table("jobs", sa.column("id"), sa.column("outcome", sa.JSON()))
    for run, outcome in database.execute(sa.select(jobs)).all():
        try:
            summary = json.loads((home / "results" / run / "summary.json").read_bytes())
        except (FileNotFoundError, ValueError):
            continue
        where, effect = "held out", summary["held_out"]
        for cohort in summary["cohorts"]:
            if cohort["name"] == summary["leading"]:
                score = cohort["score"]
                where, effect = cohort["name"], score.get("hazard") or score.get("auc") or score.get("correlation")
        added = {"earlier_rules": summary["earlier_rules"], "deciding": effect and {"where": where, "effect": effect}}
        database.execute(jobs.update().where(jobs.c.id == run).values(outcome=outcome | added))


def _add_grouping(path: Path) -> None:
    """These runs took each sample as a unit, and all as one stratum. Saying so keeps their figures as they were."""
    try:
        table = pd.read_parquet(path)
    except (OSError, ValueError):
        return
    with whole_file(path) as file:
        table.assign(unit=range(1, len(table) + 1), stratum=1).to_parquet(file)


def _summary(old: Json) -> Json:
    facts = old.pop("facts")
    records = {record["cohort"]: record for record in facts.pop("validation", [])}
    facts.pop("within_tissue", None)  # its card works it out from the `held_out` table
    return old | {
        "scale": facts.pop("scale", {}),
        "target": _target(facts) if old["held_out"] else None,
        "cohorts": [_cohort(cohort, records.get(cohort["name"], {})) for cohort in old["cohorts"]],
        "leading": next(
            (each["name"] for each in old["cohorts"] if records.get(each["name"], {}).get("verdict")), None
        ),
        "earlier_rules": bool(old["verdict"]),
        "figures": facts,
    }


def _target(facts: Json) -> Json:
    if classes := facts.pop("classes", None):
        return {"kind": "classes", "name": classes[1], "classes": classes, "favourable": facts.pop("favourable")}
    return {"kind": "response", "name": facts.pop("drug", "all drugs"), "label": facts.pop("response_label")}


def _cohort(summary: Json, record: Json) -> Json:
    cohort = _picked(summary, "name n n_sensitive sentence") | _picked(record, f"{DESCRIPTION} proportional_hazards_p")
    labels = {name: record.get(f"{name}_label", "") for name in ("time", "responder", "response")}
    cohort |= {"labels": labels | _picked(record, "responder_after"), "score": _score_tests(record)}
    if record.keys() & {"logrank_p", "hazard_ratio", "median_sensitive", "median_resistant"}:
        cohort["survival"] = {name: record.get(name) for name in ("logrank_p", "median_sensitive", "median_resistant")}
        cohort["survival"]["hazard"] = _effect("Hazard ratio", record, "hazard_ratio", chance=1)
    if "true_positives" in record:
        cohort["calls"] = {name: record.get(name) for name in CALLS.split()}
    return cohort


def _score_tests(record: Json) -> Json:
    tests = _picked(record, "events concordance brier shuffled_p in_sample verdict")
    if "response_rho" in record or record.get("judged_by") == "correlation":
        tests["correlation"] = _effect("Spearman ρ", record, "response_rho", chance=0)
    if "auc" in record:
        tests["auc"] = _effect("AUC", record, "auc", chance=0.5)
    if "events" in record:
        # Format 2 kept these two towards resistance.
        ends = {"cox_hazard_ratio": "ratio", "cox_high": "ratio_low", "cox_low": "ratio_high"}
        turned = {new: 1 / record[old] for old, new in ends.items() if old in record}
        tests["hazard"] = _effect("Hazard ratio", turned, "ratio", chance=1) | {"p": record.get("cox_p")}
        tests["time_correlation"] = -record["spearman"] if "spearman" in record else None
    if deciding := tests.get("hazard") or tests.get("auc") or tests.get("correlation"):
        deciding["n"] = record["n_judged"]
    return tests


def _effect(metric: str, record: Json, key: str, chance: float) -> Json:
    value, low, high = (record.get(key + end) for end in ("", "_low", "_high"))
    effect = {"metric": metric, "value": value, "low": low, "high": high}
    if low is not None and high is not None and not low <= chance <= high:
        effect["verdict"] = "supported" if (low > chance) != (metric == "Hazard ratio") else "opposite"
    return effect


def _picked(record: Json, names: str) -> Json:
    return {name: record[name] for name in names.split() if name in record}
