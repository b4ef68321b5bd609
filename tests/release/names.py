"""List the public names that the generated references show.

A field is listed by its path from a method or from csp.toml, since the names of types may change.
"""

import re

_LINK = re.compile(r"\[(\w+)\]\(#")
_CODE = re.compile(r"`([^`]+)`")


def names_in(cli, api, settings, mode_schema):
    """Take the text of the three pages in docs/reference/, and the JSON Schema of a mode."""
    return {*_commands(cli), *_methods(api), *_settings(settings), *_mode_keys(mode_schema)}


def _commands(page):
    for command, text in _sections(page, "###").items():
        yield command
        for argument, meaning, *_ in _rows(text):
            flags = re.findall(r"(?<![\w-])--?[a-z][\w-]*", argument)
            choices = re.findall(r"[a-z][\w-]*(?=\\\|)|(?<=\|)[a-z][\w-]*", argument)
            is_a_list = "ACTION" in argument and re.fullmatch(r"\w+(, \w+)+", meaning)
            actions = meaning.split(", ") if is_a_list else []
            yield from (f"{command} {word}" for word in flags + choices + actions)


def _methods(page):
    methods, _, types = page.partition("\n# Types\n")
    types = _sections(types, "###")
    for method, text in _sections(methods, "##").items():
        yield f"method {method}"
        yield from _fields(f"params {method}", text, types)
        yield from _type(f"result {method}", re.search("Returns .*", text)[0], types)


def _settings(page):
    keys, _, types = page.partition("\n## Every key\n")[2].partition("\n###")
    return _fields("setting csp.toml", keys, _sections(f"###{types}", "###"))


def _mode_keys(schema):
    yield from (f"mode {key}" for key in schema["properties"])
    for definition in schema["$defs"].values():
        kind = definition.get("required", ["params"])[0]
        yield from (f"mode {kind}.{key}" for key in definition.get("properties", ()))


def _fields(path, table, types, outer=()):
    for name, kind, *_ in _rows(table):
        field = f"{path}.{name.strip('`')}"
        yield field
        yield from _type(field, kind, types, outer)


def _type(path, kind, types, outer=()):
    """Yield the fixed values and the fields of a type. One that contains itself is entered once."""
    yield from (f"{path}={value}" for value in _CODE.findall(kind))
    for name in set(_LINK.findall(kind)) - set(outer):
        walk = _fields if _rows(types[name]) else _type
        yield from walk(path, types[name], types, (*outer, name))


def _sections(page, marker):
    parts = re.split(rf"(?m)^{marker} (.+)\n", page)
    return dict(zip(parts[1::2], parts[2::2], strict=True))


def _rows(text):
    return [line[2:-2].split(" | ") for line in text.splitlines() if line.startswith("| `")]
