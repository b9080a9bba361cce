"""The worked examples: simulated on demand, with a known answer, under invented drug names."""

from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.random import Generator

from analysis.data.dataset import Dataset, Measure
from analysis.spec import Cohort, Spec, Train
from knowledge.simulated_expression import Transcriptome, plant, shift_platform
from knowledge.simulated_screen import SCREEN, simulate_screen

PANEL, TRIAL, STUDIES = "Simulated cell lines", "Simulated trial", "Simulated studies"
FIRST_TRIAL, SECOND_TRIAL = "Simulated first trial", "Simulated second trial"

PREDICTIVE_DRUG = "Examplinib"  # its marker foretells survival in its own arm only
PROGNOSTIC_DRUG = "Mockitaxel"  # its marker foretells survival equally in both arms
OTHER_DRUGS = (
    *("Demoparib", "Dummyplatin", "Fakerafenib", "Fictolimus", "Madeupostat"),
    *("Notrealisib", "Phonyciclib", "Pretendomab", "Shamrubicin", "Toyzomib"),
)
PLANTED_MUTATION = "EGFR"  # switches on the sensitivity programme
OTHER_MUTATIONS = ("APC", "ARID1A", "BRAF", "CDKN2A", "KRAS", "NF1", "NRAS", "PIK3CA", "PTEN", "RB1", "TP53")
TISSUES = ("lung", "breast", "colon", "skin", "ovary", "pancreas")

# A programme is the genes of one Reactome pathway and of one GO molecular function.
SENSITIVITY_PROGRAMME = ("Signaling by EGFR", "epidermal growth factor receptor binding")
RESISTANCE_PROGRAMME = ("Glutathione conjugation", "glutathione transferase activity")
PROGNOSTIC_PROGRAMME = ("Chemokine receptors bind chemokines", "chemokine activity")
PROGRAMMES = (SENSITIVITY_PROGRAMME, RESISTANCE_PROGRAMME, PROGNOSTIC_PROGRAMME)
PLANTED_PATHWAYS, PLANTED_FUNCTIONS = zip(SENSITIVITY_PROGRAMME, RESISTANCE_PROGRAMME, strict=True)
SENSITIVITY, RESISTANCE, PROGNOSIS, GENERAL_SENSITIVITY = range(4)  # factors; the last is a background module

# One each of PID, Hallmark and WikiPathways.
PLANTED_STUDY_PATHWAYS = ("Aurora B signaling", "Hedgehog signaling", "Glutathione metabolism")


def simulate_panel(*, genes: int = 2000, lines: int = 200, drugs: int = 12, seed: int = 1) -> Dataset:
    """A drug screen. It goes with any trial of the same number of genes."""
    rng = np.random.default_rng([seed, 0])
    transcriptome = plant(PROGRAMMES, genes)
    names = _numbered("SIM-LINE", lines)
    tissue, activity = _draw_tumours(transcriptome, lines, rng)

    events = [PLANTED_MUTATION, *OTHER_MUTATIONS]
    frequency = np.r_[0.2, rng.uniform(0.05, 0.4, len(OTHER_MUTATIONS))]
    mutated = rng.random((lines, len(events))) < frequency
    activity[:, SENSITIVITY] = 0.8 * activity[:, SENSITIVITY] + 1.5 * (mutated[:, 0] - frequency[0])

    drug_names = [PREDICTIVE_DRUG, PROGNOSTIC_DRUG, *OTHER_DRUGS, *_numbered("Simulated drug", drugs)][:drugs]
    mechanisms = activity[:, rng.integers(GENERAL_SENSITIVITY + 1, activity.shape[1], size=len(drug_names))]
    benefit = np.column_stack([_predicted_benefit(activity), activity[:, PROGNOSIS], mechanisms])[:, :drugs]
    noise = rng.standard_normal((lines, drugs))
    ln_ic50 = rng.normal(1.5, 1, drugs) - 1.1 * benefit - 0.45 * activity[:, [GENERAL_SENSITIVITY]] + 0.9 * noise
    ln_ic50[rng.random(ln_ic50.shape) < 0.04] = np.nan

    return Dataset(
        PANEL,
        pd.DataFrame(transcriptome.express(activity, rng), names, transcriptome.genes, copy=False),
        pd.DataFrame({"tissue": tissue}, names),
        pd.DataFrame(ln_ic50, names, drug_names),
        dict.fromkeys(drug_names, Measure("ln IC50", "low")),
        pd.DataFrame(mutated.astype(float), names, events),
        simulated=True,
    )


def simulate_trial(*, genes: int = 2000, patients: int = 240, seed: int = 1) -> Dataset:
    """A randomised two-arm trial, measured on another platform than the panel."""
    rng = np.random.default_rng([seed, 1])
    transcriptome = plant(PROGRAMMES, genes)
    names = _numbered("SIM-PATIENT", patients)
    tissue, activity = _draw_tumours(transcriptome, patients, rng)
    expression = transcriptome.express(activity, rng)
    shift_platform(expression, rng)

    arm = rng.permutation(np.resize([PREDICTIVE_DRUG, PROGNOSTIC_DRUG], patients))
    # In the other arm benefit varies as much, for reasons that no gene shows. Otherwise the prognostic marker's
    # hazard ratio would be diluted in one arm only, which is an interaction.
    benefit = _predicted_benefit(activity)
    benefit = np.where(arm == PREDICTIVE_DRUG, benefit, rng.spawn(1)[0].permutation(benefit))
    log_hazard = -0.8 * benefit - 0.55 * activity[:, PROGNOSIS]
    shape = 1.3
    progression = 7 * rng.weibull(shape, patients) * np.exp(-log_hazard / shape)
    follow_up = rng.uniform(4, 30, patients)
    responded = rng.logistic(size=patients) < -1.5 * log_hazard - 0.3
    samples = {
        "treatment": arm,
        "cancer_type": tissue,
        "pfs_months": np.minimum(progression, follow_up).round(1),
        "pfs_event": (progression <= follow_up).astype(int),
        "response": np.where(responded, "responder", "non-responder"),
    }
    frame = pd.DataFrame(expression, names, transcriptome.genes, copy=False)
    return Dataset(TRIAL, frame, pd.DataFrame(samples, names), simulated=True)


def simulate_studies(*, genes: int = 2000, samples: int = 90, studies: int = 8, seed: int = 1) -> Dataset:
    """Small studies of uneven size, each on its own platform, of sensitive and resistant samples."""
    rng = np.random.default_rng([seed, 2])
    transcriptome = plant([[name] for name in PLANTED_STUDY_PATHWAYS], genes)
    names = _numbered("SIM-SAMPLE", samples)
    smallest = min(6, samples // studies)
    sizes = smallest + rng.multinomial(samples - smallest * studies, rng.dirichlet(np.full(studies, 3.0)))
    resistant = np.concatenate([np.arange(size) >= round(size * rng.uniform(0.35, 0.65)) for size in sizes])

    activity = transcriptome.draw_activity(samples, rng)
    # Small shifts, steady within a class: otherwise a set with a few genes of each beats the planted pathways.
    effects = np.array([0.9, -0.9, 0.9])
    activity[:, : len(effects)] = 0.2 * activity[:, : len(effects)] + np.outer(resistant - 0.5, effects)
    expression = transcriptome.express(activity, rng)
    for block in np.split(expression, sizes.cumsum()[:-1]):
        shift_platform(block, rng)

    annotations = {
        "study": _numbered("Simulated study", studies, " ").repeat(sizes),
        "response": np.where(resistant, "resistant", "sensitive"),
    }
    frame = pd.DataFrame(expression, names, transcriptome.genes, copy=False)
    return Dataset(STUDIES, frame, pd.DataFrame(annotations, names), simulated=True)


def simulate_trials(*, genes: int = 2000, patients: int = 400) -> list[Dataset]:
    """Two trials of the same drugs, on different platforms: one to learn from and one to test on."""
    first, second = (simulate_trial(genes=genes, patients=patients, seed=seed) for seed in (2, 3))
    return [replace(first, name=FIRST_TRIAL), replace(second, name=SECOND_TRIAL)]


def example_datasets(method: str) -> list[Dataset]:
    """Return the simulated datasets that `example_spec(method)` names."""
    if method == "screen":
        return [simulate_screen()]
    if method == "elastic-net":
        return simulate_trials()
    if method == "signature":
        return [simulate_trial()]
    return [simulate_studies()] if method == "pathway-net" else [simulate_panel(), simulate_trial()]


def example_spec(method: str, drug: str = PREDICTIVE_DRUG) -> Spec:
    """A run of `method` with its defaults. A model of `drug` is tested on the arm that was given it."""
    if method == "pathway-net":
        train = Train(dataset=STUDIES, label="response", reference="sensitive", study="study")
        return Spec(method=method, name="Simulated example: eight studies", train=train)
    if method == "screen":
        return Spec(method=method, name="Simulated example: a screen of 60 drugs", train=Train(dataset=SCREEN))
    if method == "elastic-net":
        train = Train(dataset=FIRST_TRIAL, where={"treatment": drug}, time="pfs_months", event="pfs_event")
        cohort = Cohort(dataset=SECOND_TRIAL, where={"treatment": drug}, time="pfs_months", event="pfs_event")
        return Spec(method=method, name="Simulated example: from trial to trial", train=train, cohorts=[cohort])
    cohorts = [Cohort(dataset=TRIAL, where={"treatment": drug}, time="pfs_months", event="pfs_event")]
    if method == "signature":
        marker = {"collection": "Reactome", "gene_set": SENSITIVITY_PROGRAMME[0], "favourable": "high"}
        return Spec(method=method, name="Simulated example: EGFR signalling", cohorts=cohorts, options=marker)
    return Spec(
        method=method,
        name=f"Simulated example: {drug}",
        train=Train(dataset=PANEL, response=drug, sensitive="low", tissue="tissue"),
        cohorts=cohorts,
    )


def _draw_tumours(transcriptome: Transcriptome, count: int, rng: Generator) -> tuple[np.ndarray, np.ndarray]:
    """Each sample's tissue and factor activities. Tissues differ in the same way in every dataset."""
    tissue = rng.integers(len(TISSUES), size=count)
    typical = transcriptome.draw_activity(len(TISSUES), np.random.default_rng(0))
    typical[:, SENSITIVITY] = np.linspace(1.5, -1.5, len(TISSUES))
    typical -= typical.mean(axis=0)
    return np.array(TISSUES)[tissue], 0.4 * typical[tissue] + 0.9 * transcriptome.draw_activity(count, rng)


def _predicted_benefit(activity: np.ndarray) -> np.ndarray:
    return 0.75 * activity[:, SENSITIVITY] - 0.65 * activity[:, RESISTANCE]


def _numbered(prefix: str, count: int, joint: str = "-") -> pd.Index:
    return pd.Index([f"{prefix}{joint}{number:0{len(str(count))}}" for number in range(1, count + 1)])
