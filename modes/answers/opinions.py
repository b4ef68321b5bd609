"""Read what a seat says of each numbered point in a cross-check. No words are dropped."""

import re
import textwrap
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from csp.modes.answers import quoting

Stance = Literal["agree", "partly", "disagree", "unsure"]

_NAME = r"(?:(?:point|item|finding|idea|number|no\.)s?\s*)?#?"
_NUMBERS = r"\d{1,4}(?:(?:\s*(?:,|&|/|,? and)\s*|[-–]| to )#?\d{1,4}){0,30}"
_START = re.compile(
    rf"[\s#*_`|+(\[-]*{_NAME}(?P<numbers>{_NUMBERS})(?![\w]|\.\d)"
    r"(?P<mark>[*_`\])]*\s*[:：.)|—–-])?(?P<rest>.*)",
    re.IGNORECASE,
)
_STANCE_WORDS: dict[Stance, str] = {
    "partly": r"(?:part(?:ial)?ly|mostly|half)[ -](?:agreed?|disagreed?|right|valid)"
    r"|agreed?,? (?:only )?(?:in part|part(?:ial)?ly)|partly|partial",
    "disagree": r"disagreed?|(?:do not|don['’]t|cannot|can['’]t) agree|disputed?|false positive"
    r"|not (?:real|valid|a (?:real )?(?:bug|fault|issue))",
    "unsure": r"unsure|not sure|uncertain|unverified"
    r"|(?:cannot|can['’]t|could not|couldn['’]t|unable to) (?:tell|verify|check|confirm)",
    "agree": r"agreed?|confirmed",
}
_STANCE = re.compile(
    r"[^\w\n]*(?:verdict\W+)?(?:I )?(?:(?:fully|strongly) )?(?:"
    + "|".join(f"(?P<{stance}>{words})" for stance, words in _STANCE_WORDS.items())
    + r")\b[*_`]*",
    re.IGNORECASE,
)
_AFTER_A_TITLE = re.compile(r"(?:\s[—–|-]|:|\n|\*\*)\s+|\n")
_DUPLICATE_OF = re.compile(
    r"(?:^|(?<=[,;(.—–-])|(?<=\band)|(?<=\bbut))[\s*_`(]{0,8}(?:(?:this|it)(?: is|['’]s) )?"
    r"(?:(?:the )?same(?: (?:point|finding|issue|idea|fault|bug))? as|(?:a )?duplicate of"
    rf"|duplicates|repeats) (?:my (?:own )?)?{_NAME}(?P<numbers>{_NUMBERS})(?![\w'’]|\.\d)[*_`)]*",
    re.IGNORECASE,
)
_MAX_TITLE_CHARS = 200
_LINES_OF_A_STANCE = 5  # it comes first, or right below a title


class Opinion(NamedTuple):
    """What one seat says of one point."""

    number: int
    stance: Stance | None  # None if it only names duplicates, or could not be read
    duplicates: tuple[int, ...]  # the points that are the same as this one
    reason: str

    @property
    def is_read(self) -> bool:
        return self.stance is not None or bool(self.duplicates)


class CrossCheck(NamedTuple):
    """One seat's cross-check."""

    opinions: list[Opinion]
    remarks: str  # what it says of no one point, such as a defect that nobody has listed

    def covers(self, number: int) -> bool:
        return any(o.is_read and number in (o.number, *o.duplicates) for o in self.opinions)


@dataclass
class _Entry:
    numbers: list[int]
    lines: list[str] = field(default_factory=list)


def read(answer: str, known: Collection[int]) -> CrossCheck:
    """Read the opinions in a cross-check. `known` has the number of every point."""
    lines = textwrap.dedent(answer).splitlines()
    code = quoting.fenced_lines(lines)
    starts = {y: e for y, line in enumerate(lines) if y not in code and (e := _entry(line, known))}
    last_start = max(starts, default=0)
    entries: list[_Entry] = []
    remarks: list[str] = []
    current = remarks
    for y, line in enumerate(lines):
        if y in starts:
            entries.append(starts[y])
            current = starts[y].lines
            continue
        is_a_new_paragraph = y not in code and line[:1].strip() and not lines[y - 1].strip()
        if current is not remarks and y > last_start and is_a_new_paragraph:
            has_its_stance = _opinion(0, current[:_LINES_OF_A_STANCE], known).is_read
            current = remarks if has_its_stance else current
        current.append(line)
    opinions = [_opinion(n, entry.lines, known) for entry in entries for n in entry.numbers]
    return CrossCheck(opinions, "\n".join(remarks).strip())


def _entry(line: str, known: Collection[int]) -> _Entry | None:
    """Return the entry that this line begins, as "3: agree" does and "3 tests fail" does not."""
    found = _START.match(line)
    if not found or not all(number in known for number in _numbers(found["numbers"])):
        return None
    rest = found["rest"].strip().strip("|")
    is_an_opinion = _STANCE.match(rest) or _DUPLICATE_OF.match(rest)
    is_a_title = (found["mark"] or not rest.strip("*_ ")) and not line.startswith("  ")
    return _Entry(_numbers(found["numbers"]), [rest]) if is_an_opinion or is_a_title else None


def _opinion(number: int, lines: list[str], known: Collection[int]) -> Opinion:
    text = "\n".join([lines[0], textwrap.dedent("\n".join(lines[1:]))]).strip()
    stance, reason = _stance_in(text)
    duplicates: list[int] = []
    same = _DUPLICATE_OF.search(reason)
    if same and all(n in known for n in _numbers(same["numbers"])):
        duplicates = [duplicate for duplicate in _numbers(same["numbers"]) if duplicate != number]
        if not _trimmed(reason[: same.start()]):
            later_stance, reason = _stance_in(reason[same.end() :])
            stance = stance or later_stance
    return Opinion(number, stance, tuple(duplicates), _trimmed(reason))


def _stance_in(text: str) -> tuple[Stance | None, str]:
    """Return the stance that opens the text or follows its title, and the words after it."""
    title_ends = (found.end() for found in _AFTER_A_TITLE.finditer(text[:_MAX_TITLE_CHARS]))
    for start in (0, *title_ends):
        found = _STANCE.match(text, start)
        if found and (start == 0 or not text[found.end() :].lstrip(" ")[:1].isalpha()):
            stance = next(stance for stance in _STANCE_WORDS if found[stance])
            return stance, text[found.end() :] if start == 0 else text
    return None, text


def _numbers(text: str) -> list[int]:
    """Return those of a text such as "1, 3-5"."""
    spans = re.findall(r"(\d+)(?:(?:[-–]| to )#?(\d+))?", text)
    ends = [sorted((int(first), int(last or first))) for first, last in spans]
    return [number for low, high in ends for number in range(low, high + 1)]


def _trimmed(reason: str) -> str:
    trimmed = re.sub(r"\A(?:[\s,.;:!|—–]|-(?!\w)|\*+(?!\S))+", "", reason).rstrip(" |\n")
    return trimmed if re.search(r"\w", trimmed) else ""
