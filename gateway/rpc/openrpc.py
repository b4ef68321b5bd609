"""The method table as an OpenRPC document."""

from typing import Any

from pydantic.json_schema import models_json_schema

from csp.protocol.methods import METHODS, Trait

_SCHEMAS = "#/components/schemas/"


def document(version: str) -> dict[str, Any]:
    models = {model for method in METHODS.values() for model in (method.params, method.result)}
    _, top = models_json_schema(
        [(model, "validation") for model in sorted(models, key=lambda model: model.__name__)],
        ref_template=_SCHEMAS + "{model}",
    )
    schemas = top["$defs"]
    methods = [
        {
            "name": method.name,
            "summary": method.summary,
            "paramStructure": "by-name",
            "params": _descriptors(schemas[method.params.__name__]),
            "result": {"name": "result", "schema": {"$ref": _SCHEMAS + method.result.__name__}},
            "x-roles": sorted(method.roles),
            "x-channel": _channel(method.traits),
            "x-internal": Trait.INTERNAL in method.traits,
        }
        for method in METHODS.values()
    ]
    return {
        "openrpc": "1.3.2",
        "info": {"title": "CSP", "version": version},
        "methods": methods,
        "components": {"schemas": schemas},
    }


def _channel(traits: Trait) -> str:
    if Trait.STREAMS in traits:
        return "stream"
    return "sidecar" if Trait.ATTACHED in traits else "any"


def _descriptors(params: dict[str, Any]) -> list[dict[str, Any]]:
    required = params.get("required", [])
    return [
        {"name": name, "required": name in required, "schema": schema}
        for name, schema in params["properties"].items()
    ]
