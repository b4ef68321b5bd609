"""Tell a review of a diff from an excuse, or from an error that a CLI gives as its reply."""

import re
from collections.abc import Sequence
from pathlib import PurePosixPath

from csp.modes.answers import lists, objections

REMINDER = (
    "Your answer could not be read as a review. "
    "Reply with a numbered list of the problems, each with its file and line, or with NONE if "
    "there is none. If you could not review it, say why."
)

_MAX_EXCUSE_CHARS = 400
_FAILURE = re.compile(
    r"\b(?:I|we)(?: (?:could|can|did|do) ?not|['’]m unable| \w+n['’]t| (?:was|am) unable)"
    r"(?: to)? (?:read|open|access|review)"
    r"|^\W*(?:\w+ )?error\b|\b(?:usage|session|weekly) limit|\b(?:limit|quota) (?:reach|exceed)"
    r"|\bpermission denied|\bno such file|\b(?:failed|unable) to (?:read|open|access)",
    re.IGNORECASE,
)


def is_a_review(text: str) -> bool:
    """Whether it has the form that was asked for. A CLI may put a bullet before its error."""
    is_numbered = text.lstrip("*# ").startswith("1.")
    is_a_failure = text.lstrip().startswith(("•", "-", "* ")) and _FAILURE.search(text.lstrip())
    is_an_excuse = bool(is_a_failure) or objections.has_not_read_the_diff(text)
    if is_an_excuse and not is_numbered and len(text) <= _MAX_EXCUSE_CHARS:
        return False
    return lists.is_a_list_or_none(text)


def without_narration(text: str, last_part: str, paths: Sequence[str]) -> tuple[str, str]:
    """Return the answer, and what the seat only said on the way to it, before a tool call.

    That may be a list of what it will check, or a "No issues" about the first file.
    """
    before = text.rpartition(last_part)[0].strip() if last_part else ""
    return (last_part, before) if before and not _names_a_defect_in(before, paths) else (text, "")


def review_among(tries: Sequence[str], paths: Sequence[str]) -> str | None:
    """Return the answer that counts, of a seat's first and any second. `paths` are in the diff."""
    first, last = tries[0], tries[-1]
    if is_a_review(last) and (len(tries) == 1 or lists.split(last).items):
        return last
    # A NONE that follows must not hide a defect that was named in prose.
    if with_defects := [text for text in tries if _names_a_defect_in(text, paths)]:
        return max(with_defects, key=len)
    return last if is_a_review(last) and not objections.has_not_read_the_diff(first) else None


def _names_a_defect_in(text: str, paths: Sequence[str]) -> bool:
    if not paths:
        return False
    names = "|".join(re.escape(PurePosixPath(path).name) for path in paths)
    file = rf"(?<![\w.-])(?:{names})(?!\w)"
    return any(
        re.search(rf"{file}(?::\d|\W+lines? \d)", line) or objections.names_a_defect(line)
        for line in text.splitlines()
        if re.search(file, line) and not _FAILURE.search(line)
    )
