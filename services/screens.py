"""What can be done with a finished screen."""

from analysis.errors import UserError
from analysis.spec import Spec
from analysis.validation.by_drug import DrugNames, cohorts_by_drug
from analysis.wording import suggest
from services.run_again import current_spec
from services.runs import submit_run
from storage.access import Viewer
from storage.inputs import inputs_of_run
from storage.results import load_result
from storage.schema import Job
from storage.store import Store


def drug_spec(store: Store, viewer: Viewer, run: Job, drug: str) -> Spec:
    """Return the ridge spec that takes one drug's model from the screen `run`, with the cohorts that were given it."""
    spec = current_spec(store, viewer, run)
    if run.method != "screen" or run.status != "done" or spec.train is None:
        raise UserError(f"'{run.name}' is not a finished screen.")
    counts = load_result(store, run.id).tables["drugs"].set_index("drug")["n"]
    if drug not in counts:
        raise UserError(f"'{run.name}' has no drug called '{drug}'. {suggest(drug, counts.index)}")
    stored, given = inputs_of_run(store, viewer, run), spec.options.pop("drug_given")
    at_hand = [cohort for cohort in stored.spec.cohorts if cohort.dataset in stored.datasets]
    names = {old.dataset: new.dataset for old, new in zip(stored.spec.cohorts, spec.cohorts, strict=True)}
    stored.spec.cohorts = at_hand
    pairs = cohorts_by_drug(stored, DrugNames.by_size(counts), given)
    cohorts = [each.model_copy(update={"dataset": names[each.dataset]}) for each, own in pairs if own == drug]
    train = spec.train.model_copy(update={"response": drug})
    name = f"{drug[:80]}, from {run.name[:100]}"
    return spec.model_copy(
        update={"method": "ridge", "name": name, "train": train, "cohorts": cohorts, "based_on": [run.id]}
    )


def open_drug(store: Store, viewer: Viewer, run: Job, drug: str) -> Job:
    """Submit one drug of a screen as an ordinary run. Nothing is fitted again."""
    return submit_run(store, viewer, drug_spec(store, viewer, run, drug))
