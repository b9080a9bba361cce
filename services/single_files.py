"""Importing gene sets, a network or a model on a worker. Each is one file with nothing to correct, so no preview."""

from typing import Any

from importers.gene_sets import read_gene_sets
from importers.networks import read_network
from services.runs import import_model
from storage.access import Viewer
from storage.gene_lists import save_gene_sets, save_network
from storage.schema import Job
from storage.store import Store
from storage.uploads import discard_upload, upload_path
from workers.kinds import Report


def run_single_file(store: Store, job: Job, report: Report) -> dict[str, Any]:
    """Store the job's upload, and return the job's outcome.

    What is stored takes its id from the job's, so that a repeated task stores nothing twice.
    """
    ((role, (upload_id,)),) = job.spec["files"].items()
    path = upload_path(store, job.owner_id, upload_id)
    report("Reading the file", 0.05)
    if role == "model":
        viewer = Viewer(job.owner_id, is_operator=job.owner_id is None)
        run_id = job.id[::-1]  # a run is a job too, so it cannot have this job's own id
        import_model(store, viewer, job.name, path.read_bytes(), run_id)
        outcome = {"added": "The model is ready to apply.", "run": run_id}
    elif role == "gene_sets":
        sets = read_gene_sets(path)
        report("Storing", 0.9)
        save_gene_sets(store, job.name, sets, owner_id=job.owner_id, source_id=job.id)
        outcome = {"added": f"Its {len(sets):,} gene sets can now be chosen on the run form."}
    else:
        edges = read_network(path)
        report("Storing", 0.9)
        save_network(store, job.name, edges, owner_id=job.owner_id, source_id=job.id)
        outcome = {"added": f"Its {len(edges):,} edges can now be chosen on the run form."}
    discard_upload(store, job.owner_id, upload_id)
    return outcome
