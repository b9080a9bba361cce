"""The methods, by name. Each is the `METHOD` of its module, and is drawn by the sections of the same name."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from analysis.errors import UserError

if TYPE_CHECKING:  # it loads pandas, which would keep a command from starting its workers
    from analysis.method import Method

# Imported on first use, so that a command does not wait for kernels that it never runs.
MODELS = ("plsr", "dual-filter", "pathway-net", "ridge", "screen", "elastic-net", "signature")
EVIDENCE = ("apply", "adjust", "specificity", "controls", "genetic-events", "network")
FROM_PAPERS = ("plsr", "dual-filter", "pathway-net")
IMPORTED = "imported"  # a run that holds only a model file


def module_name(method: str) -> str:
    """Return the method's module below `analysis` and `components.sections`, or refuse an unknown name."""
    if method not in MODELS + EVIDENCE:
        raise UserError(f"There is no method called '{method}'. Choose one of {', '.join(MODELS)}.", field="method")
    return ("evidence." if method in EVIDENCE else "methods.") + method.replace("-", "_")


def find_method(name: str) -> "Method[Any, Any]":
    """Return the method or kind of evidence called `name`."""
    return import_module(f"analysis.{module_name(name)}").METHOD
