"""Viability by dose becomes IC50 and AUC. A row holds one reading, or one curve as comma lists (CCLE's layout)."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import product

import numpy as np
import pandas as pd

from analysis.data.dataset import Measure
from analysis.errors import UserError
from analysis.stats.dose_response import MIN_DOSES, RULES, fit_curves, passes
from analysis.wording import words
from importers.responses.dose_choices import SCALES, DoseChoices, Scale
from importers.responses.units import MICROMOLAR, plain_units

# viability = no_effect + per_unit × reading
_LINES = {
    "percent": (0, 0.01),
    "fraction": (0, 1),
    "percent_inhibition": (1, -0.01),
    "fraction_inhibition": (1, -1),
    "percent_change": (1, 0.01),
}

# Matched against a header's words, in lower case.
_DOSE = r"^(?!.*\b(min|max|top|units?|n|num|number|id)\b).*\b((log\d*|ln)?(doses?|dosage|conc|concentrations?))\b"
_SPREAD = r"\b(sd|std|stdev|stddev)\b"
_NOT_READING = r"(?!.*\b(sd|std|stdev|stddev|se|sem|cv|area|time0?|t0|day ?0|units?|max|min)\b)"
_READINGS = (
    "viab|surviv|inhibit(ion|ed)|growth",
    "activity|response|effect|signal|intensity|lumin|readout|value",
    r"\b(counts?|cell number|live cells|nuclei|absorbance|fluorescence|od ?\d*|r[lf]u)\b",
)
# A column of the untreated wells' readings, but not 'viability (% of control)'.
_CONTROL = r"^(?!.*\b(of|to|vs|over|relative|percent|is|pos|positive)\b).*\b(ctrl|control|dmso|untreated|vehicle)\b"
_COMPOUND = r"\b(compound|drug|treatment|agent|inhibitor|cpd|pert)"
_COMPOUND_ID = r"\b(compound|drug|cpd|broad|pert) ?id$"
_EXPOSURE = r"^(time|timepoint|hours?|days?|duration|exposure)\b"
_SAMPLE = r"\b(cell|line|sample|model|cosmic|depmap|ccle|organoid|patient)"


@dataclass(frozen=True)
class Screen:
    responses: pd.DataFrame  # samples, named as in the file × an IC50 and an AUC column for each compound
    measures: dict[str, Measure]
    curves: pd.DataFrame
    notes: list[str]
    detected: DoseChoices


def is_dose_response(table: pd.DataFrame) -> bool:
    """Return whether the header names a column of doses and one of readings."""
    return bool(_named(table, _DOSE) and _reading_columns(table))


def has_one_dose(table: pd.DataFrame, drug: str) -> bool:
    """Return whether a table of readings by dose, as text, has a single dose for each value of its column `drug`."""
    doses = table[_named(table, _DOSE)[0]]
    holds_lists = doses.str.count(",").max() >= MIN_DOSES - 1
    return not holds_lists and doses.groupby(table[drug]).nunique().max() == 1


def fit_screen(table: pd.DataFrame, samples: Iterable[str] = (), choices: DoseChoices | None = None) -> Screen:
    """Return the IC50 and AUC of every curve in a table of readings by dose.

    `samples`, the expression table's, only settle which of several columns names the samples.
    """
    choices = choices or DoseChoices()
    readings, unit, notes = _readings(table, samples)
    columns = _reading_columns(table)
    if control := _control_column(table, columns, readings):
        notes.append(f"Took the untreated control of each reading from '{control}'.")
    scale = choices.viability_scale or ("signal" if control else _detect_scale(readings, _words(columns[0])))
    readings["control"] = _numbers(table[control], listed=False).to_numpy()[readings["row"]] if control else np.nan
    notes.append(f"Read {', '.join(map(repr, columns))} as {SCALES[scale]}.")
    treated = _as_viability(readings, scale).query("dose > 0")
    curves = fit_curves(treated).assign(unit=unit)
    if curves.empty:
        raise UserError(
            f"No sample has readings at {MIN_DOSES} or more doses of a compound, so no curve can be fitted."
        )
    if too_short := treated.groupby(["sample", "compound"]).ngroups - len(curves):
        notes.append(f"Left out {too_short:,} curves with readings at fewer than {MIN_DOSES} doses.")
    keep_failed = bool(choices.keep_failed_curves)
    curves["used"] = passes(curves) | keep_failed
    if not curves["used"].any():
        notes.append("Every curve fails a quality rule, so all were kept. Check how the readings were read.")
        curves["used"] = keep_failed = True
    responses, measures = _responses(curves[curves["used"]])
    detected = DoseChoices(viability_scale=scale, keep_failed_curves=keep_failed)
    return Screen(responses, measures, curves, notes + _quality_notes(curves, keep_failed), detected)


def _words(header: object) -> str:
    return words(re.sub("[µμ]", "u", str(header)))


def _named(table: pd.DataFrame, pattern: str) -> list[str]:
    return [column for column in table.columns if re.search(pattern, _words(column))]


def _reading_columns(table: pd.DataFrame) -> list[str]:
    """The column of readings, and any that differ from it only by a replicate's number."""
    controls = _named(table, _CONTROL)
    for pattern, passed_over in product(_READINGS, (controls, [])):
        named = _named(table, rf"^{_NOT_READING}.*({pattern})")
        if found := [name for name in named if name not in [*_named(table, _DOSE), *passed_over]]:
            return [name for name in found if re.sub(r"\d", "", name) == re.sub(r"\d", "", found[0])]
    return []


def _control_column(table: pd.DataFrame, columns: list[str], readings: pd.DataFrame) -> str | None:
    """Beside readings that were divided by it already, a control is of another size."""
    for name in _named(table, _CONTROL):
        level = pd.to_numeric(table[name], errors="coerce").median() if table[name].notna().any() else 0
        if name not in columns and level > 0 and 0.2 < readings["reading"].quantile(0.9) / level < 5:
            return name
    return None


def _readings(table: pd.DataFrame, samples: Iterable[str]) -> tuple[pd.DataFrame, str, list[str]]:
    """One row per reading, the unit of its doses, and what was assumed."""
    table = table.reset_index(drop=True)
    dose_column, reading_columns = _named(table, _DOSE)[0], _reading_columns(table)
    spread_columns = _named(table, _SPREAD)[:1]
    others = table.drop(columns=[dose_column, *reading_columns, *spread_columns], errors="ignore")
    compound_column = next(iter(sorted(_named(others, _COMPOUND), key=lambda name: "id" in _words(name).split())), None)
    sample_column = _sample_column(others.drop(columns=compound_column or []), samples)
    listed = table[dose_column].astype(str).str.count(",").median() >= MIN_DOSES - 1
    doses = _numbers(table[dose_column], listed)
    names = {
        "sample": _text(table[sample_column]),
        "compound": _text(table[compound_column]) if compound_column else "Compound",
    }
    rows = _told_apart(pd.DataFrame(names), others).loc[doses.index]
    rows["row"] = rows.index
    rows["dose"], unit = _concentrations(doses, dose_column, others)
    rows["sd"] = _beside(doses, table[spread_columns[0]], listed) if spread_columns else np.nan
    readings = pd.concat([rows.assign(reading=_beside(doses, table[name], listed)) for name in reading_columns])
    usable = readings.dropna(subset=["sample", "compound", "dose"]).reset_index(drop=True)
    notes = [f"Read dose-response data: samples from '{sample_column}', doses from '{dose_column}' ({unit})."]
    if len(usable) < len(readings):
        notes.append(f"Left out {len(readings) - len(usable):,} readings without a sample, a compound or a dose.")
    if usable.duplicated(["sample", "compound", "dose"]).any():
        notes.append("Averaged the readings that repeat a sample, compound and dose, as replicates.")
    return usable, unit, notes


def _told_apart(rows: pd.DataFrame, others: pd.DataFrame) -> pd.DataFrame:
    """Readings after different times, or under different ids of one drug name, are separate screens."""
    rows["exposure"] = ""
    for column in _named(others, f"{_EXPOSURE}|{_COMPOUND_ID}"):
        values = _text(others[column]).fillna("unknown")
        several = values.groupby(rows["compound"]).transform("nunique") > 1
        rows["compound"] = rows["compound"].mask(several, rows["compound"] + f", {column} " + values)
        if column in _named(others, _EXPOSURE):
            rows["exposure"] += values
    return rows


def _text(cells: pd.Series) -> pd.Series:
    text = cells.convert_dtypes().astype("string").str.strip()
    return text.mask(text == "").astype(object)


def _sample_column(table: pd.DataFrame, samples: Iterable[str]) -> str:
    if table.columns.empty:
        raise UserError("The dose-response table has no column that names the samples. Add one called 'sample'.")
    known = {_words(name).replace(" ", "") for name in samples}

    def fit(column: str) -> tuple[int, bool]:
        names = {_words(name).replace(" ", "") for name in _text(table[column].drop_duplicates()).dropna()}
        return len(known & names), column in _named(table, _SAMPLE)

    return max(table.columns, key=fit)


def _numbers(cells: pd.Series, listed: bool) -> pd.Series:
    """The column's numbers, each under the number of its row."""
    if listed:
        cells = cells.astype(str).str.split(",").explode()
    numbers = pd.to_numeric(cells, errors="coerce").astype(float)
    unread = cells[numbers.isna().to_numpy()].dropna().astype(str)
    if len(unread := unread[unread.str.contains(r"\d") & ~unread.str.startswith("#")]):
        raise UserError(f"'{cells.name}' holds '{unread.iloc[0]}', which is not a number. Put units in the header.")
    return numbers.where(np.isfinite(numbers))


def _beside(doses: pd.Series, cells: pd.Series, listed: bool) -> np.ndarray:
    """The cells' numbers, one for each dose. An empty cell is missing at every dose."""
    numbers = _numbers(cells, listed)
    filled = numbers.groupby(level=0).count() > 0
    if (unequal := filled & (numbers.groupby(level=0).size() != doses.groupby(level=0).size())).any():
        raise UserError(f"Data row {unequal.idxmax() + 1} lists a different number of doses and of '{cells.name}'.")
    values = np.full(len(doses), np.nan)
    values[filled[doses.index].to_numpy()] = numbers[filled[numbers.index].to_numpy()]
    return values


def _concentrations(doses: pd.Series, header: str, others: pd.DataFrame) -> tuple[np.ndarray, str]:
    """Linear doses, in µM wherever the file gives a molar unit."""
    if logarithm := re.search(r"\b(log ?2|ln|log)", _words(header)):
        doses = {"log": 10, "ln": np.e}.get(logarithm[1], 2) ** doses
    elif (doses < 0).any():
        raise UserError(f"'{header}' holds negative doses. If they are logarithms, call the column 'log10 dose'.")
    if unit_columns := _named(others, r"^((dose|conc|concentration) )?units?$"):
        units = _text(others[unit_columns[0]]).dropna()
        factors = plain_units(units).map(MICROMOLAR)
        if factors.notna().all() and len(units):
            return np.where(doses == 0, 0, doses.to_numpy() * factors.reindex(doses.index).to_numpy()), "µM"
        if units.nunique() > 1:
            raise UserError(f"The doses mix units that cannot be converted: {', '.join(units.unique()[:5])}.")
    if (unit := _words(header).split()[-1]) in MICROMOLAR:
        return doses.to_numpy() * MICROMOLAR[unit], "µM"
    return doses.to_numpy(), "the file's unit"


def _detect_scale(readings: pd.DataFrame, header: str) -> Scale:
    """From the header, and from the level at the lowest doses, where most curves show no effect yet."""
    readings = readings.dropna(subset="reading")
    lowest = readings["dose"] == readings.groupby(["sample", "compound"])["dose"].transform("min")
    untreated, values = readings["reading"][lowest].median(), readings["reading"]
    size = values.abs().quantile(0.95)
    near_zero = abs(untreated) < 0.4 * size
    if near_zero and -values.quantile(0.05) > values.quantile(0.95):
        return "percent_change"
    if "inhibit" in header or (near_zero and not re.search("viab|surviv", header)):
        return "percent_inhibition" if size > 3 else "fraction_inhibition"
    if untreated > 200 or (size > 3 and untreated < 20):
        return "signal"
    return "percent" if size > 3 else "fraction"


def _as_viability(readings: pd.DataFrame, scale: Scale) -> pd.DataFrame:
    if scale != "signal":
        no_effect, per_unit = _LINES[scale]
        return readings.assign(viability=no_effect + per_unit * readings["reading"], sd=abs(per_unit) * readings["sd"])
    untreated = readings["reading"].where(readings["dose"] == 0)
    control = readings["control"].fillna(
        untreated.groupby([readings["sample"], readings["compound"]]).transform("mean")
    )
    control = control.fillna(untreated.groupby([readings["sample"], readings["exposure"]]).transform("mean"))
    if not (control > 0).all():
        raise UserError(
            f"The readings by dose look like raw signals, and '{readings['sample'][~(control > 0)].iloc[0]}' has no "
            "untreated control. Add readings at dose 0, or give viability in % of control.",
            field="viability_scale",
        )
    return readings.assign(viability=readings["reading"] / control, sd=readings["sd"] / control)


def _responses(curves: pd.DataFrame) -> tuple[pd.DataFrame, dict[str, Measure]]:
    columns, measures = {}, {}
    for compound, fits in curves.set_index("sample").groupby("compound"):
        ic50, auc = f"{compound} (ln IC50)", f"{compound} (AUC)"
        columns[ic50], columns[auc] = fits["ln_ic50"], fits["auc"]
        measures[ic50] = Measure("ln IC50", "low", share_at_top_dose=float(fits["at_top_dose"].mean()))
        measures[auc] = Measure("AUC", "low")
    return pd.DataFrame(columns), measures


def _quality_notes(curves: pd.DataFrame, keep_failed: bool) -> list[str]:
    notes = [
        f"Fitted {len(curves):,} Hill curves for {curves['compound'].nunique():,} compounds. "
        f"{curves['at_top_dose'].sum():,} never fall to half of control: their IC50 is set to the top dose."
    ]
    if failed := (~passes(curves)).sum():
        reasons = "; ".join(f"{fault}, {curves[rule].sum():,}" for rule, fault in RULES.items() if curves[rule].any())
        notes.append(f"{'Kept' if keep_failed else 'Left out'} {failed:,} curves that fail a quality rule ({reasons}).")
    return notes
