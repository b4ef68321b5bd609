"""Recognise what git prints about changes when it names the files and shows none of their lines."""

import re

_TOTALS = re.compile(r" ?\d+ files? changed(?:, \d+ \w+\([+-]\))*")
_LONG_STATUS = re.compile(r"(?:On branch |HEAD detached |Not currently on any branch)")
_PATH = r"[\w./@+-]*\w[\w./@+-]*"
_ROW = re.compile(
    "|".join(
        (
            r" ?\S[^|]*\| +(?:\d+ [+-]+|0|Bin\b.*)",  # --stat
            r"(?:\d+\t\d+|-\t-)\t.+",  # --numstat
            r"(?::\d{6} \d{6} \w+ \w+ )?[ACDMRTUX]\d{0,3}\t.+",  # --name-status and --raw
            r" (?:create|delete) mode \d+ .+| mode change .+| (?:rename|copy) .+%\)",  # --summary
            rf"(?:[ MADRCU?][MADRCU?]|[MADRC] ) {_PATH}(?: -> {_PATH})?",  # status --short
            r"## \S+\.\.\..+",  # its line for the branch
            r" *\d+\.\d% .+/",  # --dirstat
        )
    )
)


def is_a_list_of_files(text: str) -> bool:
    """It is for text that has no diff of a file. In doubt the answer is no."""
    lines = [line.rstrip() for line in text.split("\n") if line.strip()]
    if not lines:
        return False
    has_only_names = all(re.fullmatch(_PATH, line) for line in lines) and bool(
        re.search(r"\w[./]\w", text)
    )
    others = [line for line in lines if not _ROW.fullmatch(line)]
    return (
        has_only_names
        or not others
        or bool(_TOTALS.fullmatch(others[-1]))  # also after a commit's message
        or bool(_LONG_STATUS.match(lines[0]))
    )
