"""Jobs other than runs. Each is one function on a worker: `(store, job, report) -> outcome`.

The function reads `job.spec`, may call `report(label, fraction)`, and returns the JSON for `Job.outcome`. A UserError
fails the job with its text. It is called again if its worker dies, so it must be safe to repeat. Once the job is
cancelled `report` does not return: call it just before storing anything.
"""

from collections.abc import Callable
from pkgutil import resolve_name
from typing import Any

from storage.schema import Job
from storage.store import Store

Report = Callable[[str, float], None]

KINDS = {
    "import": "services.imports:run_import",
    "download": "services.downloads:run_download",
    "single_file": "services.single_files:run_single_file",
}


def find_kind(kind: str) -> Callable[[Store, Job, Report], dict[str, Any]]:
    """Return the function that does a job of this kind."""
    return resolve_name(KINDS[kind])
