"""Write docs/reference/ and the table of abilities. `python -m tools.docs.references` runs it."""

import argparse
import json
from importlib.resources import files
from pathlib import Path

from csp import legacy
from csp.cli import command_table, help_layout
from csp.cli.parsing import CommandParser
from csp.config.csp_toml import Config
from csp.gateway.rpc import openrpc
from tools.docs import abilities, states
from tools.docs.tables import table

FOLDER = Path(__file__).parents[2] / "docs" / "reference"
_ORIGIN = "This page is generated from the code by `python -m tools.docs.references`."
_BOUNDS = {
    "minimum": "at least {}",
    "exclusiveMinimum": "more than {}",
    "maximum": "at most {}",
    "maxLength": "up to {} characters",
    "maxItems": "up to {} items",
}


def pages():
    made = {"cli.md": _command_line(), "api.md": _methods(), "settings.md": _settings()}
    made["../concepts/states.md"] = states.page()
    whole = {FOLDER / name: "\n\n".join(filter(None, parts)) + "\n" for name, parts in made.items()}
    return whole | {abilities.PAGE: abilities.page()}


def _command_line():
    legacy.attach()
    yield "# Commands"
    yield f"{_ORIGIN} Every command also takes `--room NAME` and `--help`."
    yield f"```text\n{help_layout.overview(99)}\n```"
    for title, group in command_table.COMMANDS.items():
        yield f"## {title}"
        for name in group:
            parser = CommandParser(name)
            yield f"### csp {name}"
            yield parser.description
            yield table(("Argument", "Description"), map(_argument, arguments_of(parser)))
            yield f"```text\n{help_layout.fitted(parser.module.EPILOG, 99)}\n```"


def arguments_of(parser):
    shown = (action for action in parser._actions if action.help != argparse.SUPPRESS)
    return [action for action in shown if action.dest not in ("help", "room")]


def _argument(action):
    """Not by argparse, whose layout differs between Pythons."""
    value = action.metavar or "|".join(action.choices or ()) or action.dest.upper()
    if action.option_strings:
        form = ", ".join(action.option_strings) + ("" if action.nargs == 0 else f" {value}")
    else:
        form = {"?": "[{}]", "*": "[{} ...]", "+": "{} ..."}.get(action.nargs, "{}").format(value)
    return f"`{form}`", action.help or ""


def _methods():
    document = openrpc.document("")
    schemas = document["components"]["schemas"]
    public = [method for method in document["methods"] if not method["x-internal"]]
    yield "# Methods"
    yield f"{_ORIGIN} [The API](../api.md) explains how to call these methods."
    used = {}
    for method in sorted(public, key=lambda method: method["name"]):
        params = {param["name"]: param["schema"] for param in method["params"]}
        required = [param["name"] for param in method["params"] if param["required"]]
        roles = ", ".join(method["x-roles"]) or "a token with its scope"
        yield f"## {method['name']}"
        result = _kind(method["result"]["schema"], used)
        yield f"{method['summary']} Returns {result}. Allowed for: {roles}."
        yield _fields("Parameter", {"properties": params, "required": required}, used)
    yield "# Types"
    yield from _types(schemas, used)


def _settings():
    schema, used = Config.model_json_schema(), {}
    template = files("csp.config").joinpath("template.toml").read_text().strip()
    yield "# Settings in csp.toml"
    yield f"{_ORIGIN} `csp init` writes this [settings file](../guides/settings.md):"
    yield f"```toml\n{template}\n```"
    yield "## Every key"
    yield _fields("Key", schema, used)
    yield from _types(schema["$defs"], used)


def _types(schemas, used):
    """`used` grows as they are described."""
    sections = {}
    while name := next((name for name in used if name not in sections), None):
        schema = schemas[name]
        body = _fields("Field", schema, used) if "properties" in schema else _kind(schema, used)
        sections[name] = body or "This type has no fields."
    for name in sorted(sections):
        yield f"### {name}"
        yield sections[name]


def _fields(heading, schema, used):
    def row(name, field):
        default = field.get("default")
        is_plain = default not in (None, [], {}) and "$ref" not in field
        shown = f"`{json.dumps(default)}`" if is_plain else ""
        needed = "required" if name in schema.get("required", ()) else shown
        return f"`{name}`", _kind(field, used), needed, field.get("description", "")

    rows = [row(*entry) for entry in schema["properties"].items()]
    return table((heading, "Type", "Default", "Description"), rows)


def _kind(schema, used):
    if reference := schema.get("$ref"):
        used[name := reference.rpartition("/")[2]] = None
        return f"[{name}](#{name.lower()})"
    if choices := schema.get("anyOf") or schema.get("oneOf"):
        return " or ".join(dict.fromkeys(_kind(choice, used) for choice in choices))
    if "enum" in schema or "const" in schema:
        return ", ".join(f"`{value}`" for value in schema.get("enum") or [schema["const"]])
    kind = schema.get("type", "any")
    entries = [schema.get("additionalProperties"), *schema.get("patternProperties", {}).values()]
    if "items" in schema:
        kind = f"list of {_kind(schema['items'], used)}"
    elif entry := next((entry for entry in entries if isinstance(entry, dict)), None):
        kind = f"map of names to {_kind(entry, used)}"
    bounds = [
        words.format(f"{schema[key]:,.16g}") for key, words in _BOUNDS.items() if key in schema
    ]
    return f"{kind} ({', '.join(bounds)})" if bounds else kind


def write():
    FOLDER.mkdir(exist_ok=True)
    for path, text in pages().items():
        path.write_text(text)


if __name__ == "__main__":
    write()
