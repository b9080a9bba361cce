"""Validation whose errors a researcher can read, each with its place in the spec."""

import difflib
from collections.abc import Mapping
from typing import Any, TypeVar, get_args

from pydantic import BaseModel, ValidationError

from analysis.errors import UserError
from analysis.registry import find_method
from analysis.spec import Spec

Parsed = TypeVar("Parsed", bound=BaseModel)

_NEEDS = {
    "missing": "is required",
    "greater_than": "must be more than {gt}",
    "greater_than_equal": "must be at least {ge}",
    "less_than": "must be less than {lt}",
    "less_than_equal": "must be at most {le}",
    "literal_error": "must be {expected}",
    "too_long": "may have at most {max_length} entries",
    "too_short": "needs at least {min_length} chosen",
    "string_too_long": "may have at most {max_length} characters",
}
_TYPES = {
    "int": "a whole number",
    "float": "a number",
    "finite": "a number",
    "bool": "true or false",
    "string": "text",
    "list": "a list",
    "tuple": "a list",
    "dict": "a table of keys and values",
    "model": "a table of keys and values",
}


def parse_spec(fields: Mapping[str, Any]) -> Spec:
    """Return the spec in `fields`, or raise its first mistake as a UserError."""
    return parse(Spec, fields)


def as_screen(spec: Spec) -> Spec:
    """Return a spec of `ridge` with no drug, or with `all_drugs`, as the screen that it means. Others are unchanged."""
    if spec.method != "ridge" or spec.train is None:
        return spec
    if spec.train.response and not parse(find_method("ridge").options, spec.options, "options").all_drugs:
        return spec
    if spec.options.get("max_genes"):
        raise UserError("A gene panel is for one drug. Choose a drug, or leave this empty.", field="options.max_genes")
    options = {key: value for key, value in spec.options.items() if key not in ("all_drugs", "max_genes")}
    options |= {"drug_given": spec.train.response} if spec.train.response else {}
    train = spec.train.model_copy(update={"response": None})
    return spec.model_copy(update={"method": "screen", "train": train, "options": options})


def parse(model: type[Parsed], fields: Mapping[str, Any], within: str = "") -> Parsed:
    """Validate, or raise the first mistake as a UserError. `within` is the model's own place, such as "options"."""
    try:
        return model.model_validate(fields)
    except ValidationError as errors:
        # A misspelt key explains the missing one.
        error = min(errors.errors(), key=lambda error: error["type"] != "extra_forbidden")
    place, title, siblings = _locate(model, error["loc"])
    field = ".".join(filter(None, [within, *place])) or None
    if error["type"] == "extra_forbidden":
        close = difflib.get_close_matches(place[-1], siblings, n=1)
        hint = f"Did you mean '{close[0]}'?" if close else f"The choices are: {', '.join(siblings)}."
        raise UserError(f"There is no setting called '{place[-1]}'. {hint}", field=field)
    if error["type"] == "value_error":
        raise UserError(str(error["ctx"]["error"]), field=field)
    if error["type"] in _NEEDS:
        need = _NEEDS[error["type"]].format_map({key: _shown(value) for key, value in error.get("ctx", {}).items()})
    else:
        expected = _TYPES.get(error["type"].split("_")[0])
        need = f"must be {expected}" if expected else f"is not valid ({error['msg']})"
    raise UserError(f"{title} {need}.", field=field)


def _locate(model: type[BaseModel], location: tuple[int | str, ...]) -> tuple[list[str], str, list[str]]:
    """The place without the names that pydantic adds for a union's branches; its title; and the keys beside it."""
    place: list[str] = []
    title, keys = "This", []
    current: type[BaseModel] | None = model
    for step in location:
        if current is None:
            break
        place.append(str(step))
        if isinstance(step, str):
            keys = list(current.model_fields)
            if field := current.model_fields.get(step):
                title, current = field.title or step.replace("_", " ").capitalize(), _model_in(field.annotation)
    return place, title, keys


def _model_in(annotation: Any) -> type[BaseModel] | None:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return annotation
    return next(filter(None, map(_model_in, get_args(annotation))), None)


def _shown(value: object) -> str:
    return f"{value:,.12g}" if isinstance(value, int | float) else str(value)
