"""Form fields drawn from pydantic models, so that limits and help texts are written once."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cache
from typing import Any

import dash_mantine_components as dmc
from pydantic import BaseModel

# Value -> words, or just the values.
Choices = Mapping[str, str] | Sequence[str]

_HELP_BELOW: Any = ["label", "input", "error", "description"]
CLEAR_BUTTON: Any = {"aria-label": "Clear"}
# For a drop-down list that may hold thousands of entries. They are drawn only while it is open.
LONG_LIST: dict[str, Any] = {
    "filter": {"function": "matchingOptions"},
    "comboboxProps": {"keepMounted": False},
    "nothingFoundMessage": "Nothing matches",
}


@cache
def field_schemas(model: type[BaseModel]) -> dict[str, dict[str, Any]]:
    """Each field's JSON schema, with `X | None` flattened into `optional`."""
    schemas = {}
    for name, schema in model.model_json_schema()["properties"].items():
        kinds = [kind for kind in schema.get("anyOf", []) if kind.get("type") != "null"]
        optional = len(kinds) < len(schema.get("anyOf", []))
        field = model.model_fields[name]
        default = None if field.is_required() else field.get_default(call_default_factory=True)
        schemas[name] = schema | (kinds[0] if kinds else {}) | {"optional": optional, "default": default}
    return schemas


def select_data(choices: Choices) -> list[Any]:
    named = choices if isinstance(choices, Mapping) else {choice: choice for choice in choices}
    return [{"value": value, "label": words} for value, words in named.items()]


def listed_choices(schema: Mapping[str, Any]) -> dict[str, str] | None:
    """The words for each value of a Literal."""
    values = schema.get("enum") or schema.get("items", {}).get("enum")
    labels = schema.get("labels", {})
    return values and {str(value): labels.get(value, str(value)) for value in values}


def draw_field(field_id: Any, schema: Mapping[str, Any], value: Any, choices: Choices | None = None) -> Any:
    """Every field keeps its content in `value` and its complaint in `error`. `read_field` undoes the packing."""
    common = {"id": field_id, "description": schema.get("description"), "inputWrapperOrder": _HELP_BELOW}
    kind, title = schema.get("type"), schema.get("title")
    if kind == "boolean":
        box = dmc.Checkbox(value="on", label=title, description=common.pop("description"))
        return dmc.CheckboxGroup(box, value=["on"] if value else [], className="check", **common)
    common["label"] = title
    if schema.get("choices") == "pasted":
        return dmc.Textarea(value=_as_lines(value), autosize=True, minRows=3, maxRows=10, debounce=True, **common)
    if schema.get("choices") == "covariates":  # the columns are suggestions, since an entry may also be typed
        return dmc.TagsInput(
            value=list(value or ()), data=select_data(choices or ()), splitChars=[], limit=100, **common
        )
    choices = listed_choices(schema) if choices is None else choices
    if choices is not None:
        common |= {"data": select_data(choices), **LONG_LIST}
        if kind == "array":
            return dmc.MultiSelect(value=[str(item) for item in value or ()], searchable=True, **common)
        optional = bool(schema.get("optional"))
        common |= {"clearable": optional, "allowDeselect": False, "clearButtonProps": CLEAR_BUTTON}
        return dmc.Select(value=None if value is None else str(value), searchable="enum" not in schema, **common)
    if kind == "array":
        return dmc.TagsInput(value=[str(item) for item in value or ()], **common)
    if kind in ("integer", "number"):
        # A text field, because Mantine's number field drops the "e" of 2e3. An emptied one means the default.
        common["placeholder"] = None if schema.get("optional") else value_in_words(schema, schema.get("default"))
        if isinstance(value, int | float):
            value = f"{value:,}" if kind == "integer" else str(value)
    return dmc.TextInput(value=value or "", debounce=True, **common)


def _as_lines(genes: str | Sequence[str] | Mapping[str, float] | None) -> str:
    if isinstance(genes, Mapping):
        return "\n".join(f"{gene}\t{weight}" for gene, weight in genes.items())
    return genes if isinstance(genes, str) else "\n".join(genes or ())


def read_field(schema: Mapping[str, Any], value: Any) -> Any:
    """A field's content as its model takes it."""
    if schema.get("type") == "boolean":
        return bool(value)
    if value in ("", None) or (value == [] and schema.get("optional")):
        return None if schema.get("optional") else schema.get("default")
    listed = schema.get("enum", ())
    if schema.get("type") in ("integer", "number") and isinstance(value, str) and not listed:
        return _read_number(value.strip(), whole=schema["type"] == "integer")
    return next((item for item in listed if str(item) == value), value)


def _read_number(text: str, *, whole: bool) -> float | str:
    """Text that is not clearly one number stays text, for the model to refuse. So does "1,500" where 1.5 would fit."""
    if re.fullmatch(r"[1-9]\d{0,2}([,. ])\d{3}(\1\d{3})*", text) and (whole or "." not in text):
        return int(re.sub(r"\D", "", text)) if whole else text
    with suppress(ValueError):
        return int(text)
    with suppress(ValueError):
        return float(text.replace("−", "-").replace(",", "."))
    return text


def value_in_words(schema: Mapping[str, Any], value: Any) -> str:
    if isinstance(value, Mapping):
        value = [f"{key} ({weight})" for key, weight in value.items()]
    if isinstance(value, list | tuple):
        return ", ".join(value_in_words(schema, item) for item in value) or "none"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if value is None:
        return "not set"
    return (listed_choices(schema) or {}).get(str(value), f"{value:,}" if isinstance(value, int) else str(value))
