"""Split a diff into parts that each fit a prompt. No line is dropped.

It is split between files where it can be, a larger file between its hunks, and a larger hunk
between its lines. Text that is no diff is split between its lines.
"""

import codecs
import itertools
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

PART_CHARS = 100_000  # about 30,000 tokens, which leaves a model room to read the files too

_START_OF_A_FILE = re.compile(
    r"^(?:diff --(?:git|cc|combined) .*|(?P<plain>--- .*\n\+\+\+ .*(?=\n@@ )))", re.MULTILINE
)
_START_OF_A_HUNK = re.compile(r"^(?=@@)", re.MULTILINE)
_HUNK_HEADER = re.compile(r"@@ -(\d+)(?:,\d+)? \+(\d+)(?:,\d+)? @@.*\n")
_HUNK_HEADER_CHARS = 60  # enough for any that is made here
_PATH_FORMS = (
    r"^(?:rename|copy) to (.+)",
    r"^\+\+\+ (?!/dev/null)(\"?)(?:b/)?([^\t\n]+)",
    r"^--- (?!/dev/null)(\"?)(?:a/)?([^\t\n]+)",
    r"^diff --git (\"?)a/(.+) \"?b/\2$",
    r"^diff --\w+ (.+)",
)
_BINARY = re.compile(r"^(?:Binary files .* differ|GIT binary patch)$", re.MULTILINE)
_SUBMODULE = re.compile(r"^(?:index \S+|(?:new|deleted) file mode) 160000$", re.MULTILINE)
_BLOBS = re.compile(r"^index (\w+)\.\.(\w+)", re.MULTILINE)
_NO_CONTENT = re.compile(r"0+$|e69d|473a")  # no file, or an empty one by SHA-1 or SHA-256
_CHANGE_OF_NO_LINE = re.compile(
    r"^(?:(?:new|new file|deleted file) mode|similarity index 100%)", re.MULTILINE
)


@dataclass(frozen=True)
class FileDiff:
    path: str  # empty for text that belongs to no file
    text: str

    @property
    def header(self) -> str:
        return _START_OF_A_HUNK.split(self.text, maxsplit=1)[0] if self.path else ""

    @property
    def is_binary(self) -> bool:
        return bool(_BINARY.search(self.header))

    @property
    def lacks_its_lines(self) -> bool:
        """Whether it names a change but shows none, as when a diff is cut off or filtered."""
        if not self.path or self.is_binary or self.text[len(self.header) :].count("\n") > 1:
            return False
        if blobs := _BLOBS.search(self.header):
            return not all(map(_NO_CONTENT.match, blobs.groups()))
        return not _CHANGE_OF_NO_LINE.search(self.header)

    @property
    def is_submodule(self) -> bool:
        return bool(_SUBMODULE.search(self.header))


@dataclass(frozen=True)
class DiffPart:
    text: str
    paths: tuple[str, ...]  # the files that it shows, whole or in part


def parts_of(patch: str, limit: int = PART_CHARS) -> list[DiffPart]:
    """Return the patch in parts of at most `limit` characters. An empty one has no parts."""
    return pack(files_in(patch), limit)


def files_in(patch: str) -> list[FileDiff]:
    """Return the diff of each file, after any text that comes before the first."""
    patch = patch if patch.endswith("\n") else f"{patch}\n"
    starts = [0]
    is_in_a_git_header = False
    for found in _START_OF_A_FILE.finditer(patch):
        # git follows its own header with the two lines that begin a file in a plain diff.
        has_hunks = patch.find("\n@@", starts[-1], found.start()) >= 0
        if not (found["plain"] and is_in_a_git_header and not has_hunks):
            starts.append(found.start())
        is_in_a_git_header = not found["plain"]
    texts = [patch[start:end] for start, end in zip(starts, [*starts[1:], None], strict=True)]
    preface = [FileDiff("", texts[0])] if texts[0].strip() else []
    return [*preface, *(FileDiff(_path_in(text), text) for text in texts[1:])]


def beyond(limit: int, files: Iterable[FileDiff]) -> list[FileDiff]:
    """Return the largest files, without which the rest fit in `limit` characters.

    One generated file must not crowd out the small changes, where defects are likelier.
    """
    ordered = sorted(files, key=lambda file: len(file.text))
    totals = itertools.accumulate(len(file.text) for file in ordered)
    return [file for file, total in zip(ordered, totals, strict=True) if total > limit]


def pack(files: Iterable[FileDiff], limit: int = PART_CHARS) -> list[DiffPart]:
    """Return the files in their order, as many in each part as fit."""
    groups: list[list[FileDiff]] = []
    space = 0
    for piece in (FileDiff(file.path, text) for file in files for text in _pieces(file, limit)):
        if len(piece.text) > space:
            groups.append([])
            space = limit
        groups[-1].append(piece)
        space -= len(piece.text)
    return [
        DiffPart(
            "".join(piece.text for piece in group).removesuffix("\n"),
            tuple(dict.fromkeys(piece.path for piece in group if piece.path)),
        )
        for group in groups
    ]


def _pieces(file: FileDiff, limit: int) -> list[str]:
    """Return one file's diff in pieces, each of which begins with the file's header."""
    if len(file.text) <= limit:
        return [file.text]
    header = file.header
    space = limit - len(header)
    if not header or space < limit // 2:
        return list(_joined(_lines(file.text, limit), limit))
    hunks = _START_OF_A_HUNK.split(file.text)[1:]
    fitting = (piece for hunk in hunks for piece in _split_hunk(hunk, space))
    return [header + text for text in _joined(fitting, space)]


def _split_hunk(hunk: str, limit: int) -> Iterator[str]:
    """Yield smaller hunks, with headers that give their true line numbers."""
    header = _HUNK_HEADER.match(hunk)
    if len(hunk) <= limit or not header:
        yield from _joined(_lines(hunk, limit), limit)
        return
    old_line, new_line = int(header[1]), int(header[2])
    space = limit - _HUNK_HEADER_CHARS
    for text in _joined(_lines(hunk[header.end() :], space), space):
        marks = [line[:1] for line in text.split("\n")]
        old_count = marks.count(" ") + marks.count("-")
        new_count = marks.count(" ") + marks.count("+")
        yield f"@@ -{old_line},{old_count} +{new_line},{new_count} @@\n{text}"
        old_line += old_count
        new_line += new_count


def _lines(text: str, limit: int) -> Iterator[str]:
    """Yield each line. The further slices of one that is too long begin with a backslash."""
    width = limit - len("\\\n")
    for line in text.removesuffix("\n").split("\n"):
        yield f"{line[:width]}\n"
        for start in range(width, len(line), width):
            yield f"\\{line[start : start + width]}\n"


def _joined(texts: Iterable[str], limit: int) -> Iterator[str]:
    group: list[str] = []
    size = 0
    for text in texts:
        if group and size + len(text) > limit:
            yield "".join(group)
            group = []
            size = 0
        group.append(text)
        size += len(text)
    if group:
        yield "".join(group)


def _path_in(text: str) -> str:
    header = _START_OF_A_HUNK.split(text, maxsplit=1)[0]
    matches = (re.search(form, header, re.MULTILINE) for form in _PATH_FORMS)
    found = next(filter(None, matches), None)
    return _unquoted("".join(found.groups())) if found else header.partition("\n")[0]


def _unquoted(name: str) -> str:
    """git writes an unusual name as a C string, with its bytes in octal."""
    if not (name.startswith('"') and name.endswith('"')):
        return name
    try:
        raw = codecs.decode(name[1:-1].encode(errors="replace"), "unicode_escape").encode("latin-1")
    except UnicodeError:
        return name
    return raw.decode(errors="backslashreplace")
