"""A dataset's design in words, for its page and the command line."""

import pandas as pd

from analysis.data.columns import known_text
from analysis.data.dataset import Dataset
from analysis.data.design import UnitSign
from analysis.data.endpoints import Responders, Survival
from analysis.errors import UserError
from analysis.wording import listed

_SIGNS: dict[UnitSign, str] = {
    "barcode": "their barcodes",
    "row": "a shared row of responses or annotations",
    "name": "their names",
    "expression": "near-identical expression",
}


def patient_survival(dataset: Dataset, endpoint: Survival) -> pd.DataFrame:
    """`time` and `event` of each unit that has them, under its first such sample. Normal tissue is left out."""
    design, samples = dataset.design, dataset.samples
    rows = endpoint.read(samples[~design.is_normal(samples)]).dropna()
    return rows[~design.units(rows).duplicated()]


def open_questions(dataset: Dataset) -> list[str]:
    """Return what the owner must still say about the dataset's endpoints."""
    endpoints: list[Survival | Responders] = [*dataset.design.survival, *dataset.design.responses]
    return list(dict.fromkeys(endpoint.question for endpoint in endpoints if endpoint.question))


def summarise_design(dataset: Dataset) -> list[tuple[str, str]]:
    """Each part of the design that the dataset has, with a sentence."""
    design, samples = dataset.design, dataset.samples
    parts = [("Units", _units(dataset))]
    groups = {"Study": design.study, "Batch": design.batch, "Tissue": design.tissue, "Arm": design.arm}
    for title, column in groups.items():
        if column:
            counts = known_text(samples[column]).value_counts().items()
            parts.append((title, f"'{column}': {listed((f'{value} ({count:,})' for value, count in counts), 4)}."))
    if not design.strata_columns:
        parts.append(("Strata", "None: all samples are compared with each other."))
    if design.normal_samples:
        told = f"'{design.sample_type}'" if design.normal_values else "their names"
        count = len(design.normal_samples)
        parts.append(
            ("Normal tissue", f"{count:,} of the samples, by {told}. It takes no part in a patient's outcome.")
        )
    parts += [("Survival", _survival(dataset, endpoint)) for endpoint in design.survival]
    parts += [("Response", _response(dataset, endpoint)) for endpoint in design.responses]
    return parts


def _units(dataset: Dataset) -> str:
    design, count = dataset.design, len(dataset.samples)
    if not design.shared_units:
        return f"Each of the {count:,} samples is a line or patient of its own."
    signs = " and ".join(_SIGNS.get(sign, f"'{design.unit_column}'") for sign in design.unit_signs)
    return f"{design.units(dataset.samples).nunique():,} lines or patients in {count:,} samples, by {signs}."


def _survival(dataset: Dataset, endpoint: Survival) -> str:
    if endpoint.question:
        return f"'{endpoint.label}': not settled."
    try:
        rows = patient_survival(dataset, endpoint)
    except UserError as error:
        return str(error)
    unit = f" in {endpoint.unit}" if endpoint.unit and endpoint.unit[:-1] not in endpoint.label.lower() else ""
    event = f", with '{endpoint.event}' = {' or '.join(endpoint.event_values)}" if endpoint.event else ""
    return f"'{endpoint.label}'{unit}{event}: {len(rows):,} patients, {rows['event'].sum():,.0f} events."


def _response(dataset: Dataset, endpoint: Responders) -> str:
    if endpoint.question:
        return f"'{endpoint.column}': not settled."
    design, samples = dataset.design, dataset.samples
    flags = endpoint.read(samples[~design.is_normal(samples)]).dropna()
    flags = flags.groupby([design.units(samples)[flags.index], flags]).first()
    said = f"'{endpoint.column}' = {' or '.join(endpoint.values)}: {flags.sum():,.0f} responders of {len(flags):,}."
    mixed = flags.index.get_level_values(0).duplicated().sum()
    return said + f" Units with samples of both kinds, and so counted as both: {mixed:,}." * bool(mixed)
