"""Dash callbacks over plain HTTP, as a browser sends them. For WSGI tests and benchmarks."""

import json

CALLBACK_ROUTE = "/_dash-update-component"


def _concrete(dependency, wildcard):
    """One dependency as the renderer sends it, with `wildcard` for every ALL or MATCH in its id."""
    name, field = dependency["id"], dependency["property"].split("@")[0]
    if not name.startswith("{"):
        return {"id": name, "property": field}, False
    pattern = json.loads(name)
    filled = {key: wildcard if isinstance(value, list) else value for key, value in pattern.items()}
    return {"id": filled, "property": field}, ["ALL"] in pattern.values()


def payload(callback, value_of, wildcard=""):
    """`callback` is an entry of /_dash-dependencies; `value_of(id, property)` gives each input and state."""

    def sent(dependency, with_value=True):
        entry, many = _concrete(dependency, wildcard)
        if with_value:
            entry["value"] = value_of(entry["id"], entry["property"])
        return [entry] if many else entry

    output, outputs = callback["output"], []
    if not callback.get("no_output"):
        parts = output.strip(".").split("...")
        outputs = [sent(dict(zip(("id", "property"), part.rsplit(".", 1), strict=True)), False) for part in parts]
        outputs = outputs if output.startswith("..") else outputs[0]
    first, _ = _concrete(callback["inputs"][0], wildcard)
    name = (
        first["id"] if isinstance(first["id"], str) else json.dumps(first["id"], sort_keys=True, separators=(",", ":"))
    )
    return {
        "output": output,
        "outputs": outputs,
        "inputs": list(map(sent, callback["inputs"])),
        "state": list(map(sent, callback["state"])),
        "changedPropIds": [f"{name}.{first['property']}"],
    }


def _simple(output, inputs, state=()):
    def entries(names):
        return [dict(zip(("id", "property"), name.split("."), strict=True)) for name in names]

    return {"output": output, "inputs": entries(inputs), "state": entries(state)}


def page_request(href):
    return payload(_simple("page.children", ["place.data", "redraw.data"], ["url.href"]), lambda *_: href)


def tab_request(href):
    return payload(_simple("explorer.children", ["selection.data"]), lambda *_: href)


def download_request(href, **wanted):
    callback = _simple("download.data", ["download-request.data"], ["url.href"])
    return payload(callback, lambda name, _: href if name == "url" else wanted)
