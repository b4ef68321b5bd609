"""Tell which existing tests a change has altered or deleted. New tests are not listed."""

import re
from collections.abc import Iterator

from csp.git.runner import Git
from csp.protocol.text import one_line

_MAX_FILE_BYTES = 2 * 1024 * 1024  # above it, a file is named without its tests
_MAX_NAMES = 10  # in one file's line

_TEST_FILE = re.compile(
    r"(?:^|/)(?:tests?|specs?|e2e|testdata|testing|__tests__|__snapshots__|\w+[._-]tests?)/"
    r"|(?:^|/)(?:test[_-][^/]*|tests?\.\w+|conftest\.py|pytest\.ini|tox\.ini|noxfile\.py)$"
    r"|(?:^|/)(?:(?:jest|vitest|playwright)\.config|\.mocharc|phpunit)\.[^/]*$"
    r"|[._-](?:tests?|spec)\.\w+$|[a-z](?:Tests?|Spec)\.\w+$|\.(?:snap|bats|feature)$"
)
_RUNNER_SETTINGS = re.compile(
    r"(?:^|/)(?:conftest\.py|\.?pytest\.(?:ini|toml)|tox\.ini|pyproject\.toml|setup\.cfg|Makefile"
    r"|package\.json|Cargo\.toml|(?:(?:jest|vitest|vite|playwright)\.config|\.mocharc)\.[^/]*)$"
)
_SELECTS_TESTS = re.compile(
    r"deselect|collect_ignore|ignore_collect|--ignore|modifyitems|skip|xfail|addopts|testpaths"
    r"|norecursedirs|python_(?:files|classes|functions)|test(?:Match|Regex|PathIgnore|Dir)"
    r'|passWithNoTests|exclude|"(?:pre)?test[\w:-]*"\s*:|^\t.*test|\btest\s*=\s*false'
)
_START_OF_A_TEST = re.compile(
    r"\s*(?:(?:async\s+)?def\s+(test\w*)"  # Python, Ruby
    r"|func\s+(Test\w+)"  # Go
    r"|[xf]?(?:it|test)(?:\.\w+)*[( ]\s*[\"'`](.+?)[\"'`])"  # JavaScript, RSpec
)
_MARKS_A_TEST = re.compile(r"\s*(?:#\[(?:\w+::)*test\b|@Test\b|\[(?:Fact|Theory|Test)\b)")
_ANNOTATION = re.compile(r"\s*(?:@|#\[|\[[A-Z])")
_NAME_OF_A_FUNCTION = re.compile(r"(\w+)\s*\(")
_IMPORT = re.compile(r"\s*(?:import|from|use|using|require)\b")
_CLOSING = re.compile(r"\s*(?:[)}\]]|end\b)")


def between(git: Git, old: str, new: str) -> list[str]:
    """Return a line for each file whose tests `new` has changed since it parted from `old`."""
    base = git("merge-base", old, new)
    fields = iter(git.names("diff", "--name-status", "--no-relative", "-M", base, new, "--"))
    lines = []
    for status in fields:
        before = next(fields)
        after = next(fields) if status[0] in "RC" else before
        is_new = status[0] in "AC"
        if is_new and not _RUNNER_SETTINGS.search(after):
            continue
        old_text = "" if is_new else _text(git, base, before)
        new_text = "" if status == "D" else _text(git, new, after)
        new_path = None if status == "D" else after
        facts = [] if is_new else list(_facts(before, new_path, old_text, new_text))
        if not facts and _RUNNER_SETTINGS.search(after) and _selects_tests(old_text, new_text):
            facts = ["may change which tests run"]
        if facts:
            lines.append(one_line(f"{after if is_new else before}: {'; '.join(facts)}", 500))
    return lines


def _facts(path: str, new_path: str | None, old: str | None, new: str | None) -> Iterator[str]:
    is_a_test_file = bool(_TEST_FILE.search(path))
    old_tests, old_rest = _split(old or "")
    new_tests, new_rest = _split(new or "")
    if not (is_a_test_file or old_tests):
        return
    if new_path is None:
        yield "the file is deleted" + (f", with {_listed(list(old_tests))}" if old_tests else "")
        return
    if new_path != path:
        yield f"renamed to {new_path}"
    if old is None or new is None:
        yield "changed"
        return
    if deleted := [name for name in old_tests if name not in new_tests]:
        yield f"deleted {_listed(deleted)}"
    if changed := [name for name, body in old_tests.items() if new_tests.get(name, body) != body]:
        yield f"changed {_listed(changed)}"
    if is_a_test_file and old_rest != new_rest:
        yield "changed outside its test functions" if old_tests else "changed"
    elif is_a_test_file and _has_lost_an_import(old, new):
        yield "its imports are changed"


def _selects_tests(old: str | None, new: str | None) -> bool:
    """Whether a line that was added or removed says which tests run."""
    changed = set((old or "").split("\n")) ^ set((new or "").split("\n"))
    return any(map(_SELECTS_TESTS.search, changed))


def _has_lost_an_import(old: str, new: str) -> bool:
    """An import that only takes a further name is no change."""

    def imports(text: str) -> list[set[str]]:
        return [set(re.findall(r"[\w./@-]+", x)) for x in text.split("\n") if _IMPORT.match(x)]

    kept = imports(new)
    return any(not any(words <= other for other in kept) for words in imports(old))


def _split(text: str) -> tuple[dict[str, list[str]], list[str]]:
    """Return the lines of each test, with its decorators, and all other lines but imports."""
    tests: dict[str, list[str]] = {}
    rest: list[str] = []
    annotations: list[str] = []  # that wait for their function
    body = None
    depth = 0
    for line in filter(str.strip, map(str.rstrip, text.split("\n"))):
        indent = len(line) - len(line.lstrip())
        if body is not None and (indent > depth or (indent == depth and _is_part_of_a_test(line))):
            body.append(line)
            continue
        body = None
        if _ANNOTATION.match(line) or (annotations and _continues(annotations[0], line)):
            annotations.append(line)
            continue
        if name := _name_of_the_test(line, annotations):
            body = tests.setdefault(name, [])
            depth = indent
            body += [*annotations, line]
        elif not _IMPORT.match(line):
            rest += [*annotations, line]
        annotations = []
    return tests, rest + annotations


def _is_part_of_a_test(line: str) -> bool:
    return bool(_CLOSING.match(line)) or line.strip() == "{"


def _continues(annotation: str, line: str) -> bool:
    """Whether the line belongs to a decorator that runs over several lines."""
    depth = len(annotation) - len(annotation.lstrip())
    return line[: depth + 1].isspace() or line.lstrip()[0] in ")]"


def _name_of_the_test(line: str, annotations: list[str]) -> str | None:
    if found := _START_OF_A_TEST.match(line):
        return next(filter(None, found.groups()))
    function = any(map(_MARKS_A_TEST.match, annotations)) and _NAME_OF_A_FUNCTION.search(line)
    return function[1] if function else None


def _listed(names: list[str]) -> str:
    more = len(names) - _MAX_NAMES
    return ", ".join(names[:_MAX_NAMES]) + (f" and {more} more" if more > 0 else "")


def _text(git: Git, commit: str, path: str) -> str | None:
    """Return None for a submodule, or a file that is too large to look into."""
    size = git.ask("cat-file", "-s", f"{commit}:{path}")
    is_small = size is not None and int(size) <= _MAX_FILE_BYTES
    return git.ask("cat-file", "blob", f"{commit}:{path}") if is_small else None
