"""Split an answer into the items of its list, and the remarks around them. No words are dropped."""

import itertools
import re
import textwrap
from dataclasses import dataclass, field
from typing import NamedTuple

from csp.modes.answers import quoting

_NUMBER = r"(?:(?:finding|issue|idea|point|bug|fault) #?\d{1,4}[.):]|\d{1,4}[.)])"
# The ways to mark an item. Only the first that an answer uses counts: the rest are inside items.
_HEADED = re.compile(rf"\s*#+\s+(?P<bold>\*\*)?{_NUMBER}\s+", re.IGNORECASE)
_BOLD = re.compile(rf"\s*(?P<bold>\*\*){_NUMBER}(?P<closed>\*\*)?\s+", re.IGNORECASE)
_NUMBERED = re.compile(rf"\s*{_NUMBER}\s+", re.IGNORECASE)
_BULLET = re.compile(r"\s*[-*+•]\s+")
_MARKERS = (_HEADED, _BOLD, _NUMBERED, _BULLET)

_HEADING = re.compile(r"\s*(#+)\s")
_TITLE = re.compile(r"\s*(?:#+\s.*|\*\*[^*]+\*\*:?)\s*")
_RULE = re.compile(r"\s*([-*_])(?: ?\1){2,}\s*")
_EMPTY_TITLE = re.compile(
    r"\W*(?:(?:my|code) )?(?:findings|review|issues|faults|problems|bugs|ideas)\W*", re.IGNORECASE
)
_NOTHING = re.compile(
    r"\W*(?:none|(?:I (?:found|see) )?no (?:real )?(?:findings|issues|problems|faults|bugs)"
    r"(?: found)?|lgtm)[*_`]*(?:[.!:,]| [-—]|$)"
    r"(?!.*(?:\b(?:except|apart from|other than|but|save|however|(?:al)?though)\b|\w\.\w+:\d))",
    re.IGNORECASE,
)
_QUESTIONS = re.compile(r"[#*_ ]*(?:\w+ )?questions?\b[^:.,]{0,30}(?::|$)", re.IGNORECASE)
_OTHER_SECTION = re.compile(
    r"[#*_ ]*(?:\w+ ){0,3}(?:notes?|caveats?|assumptions|limitations|summary|conclusion|verdict"
    r"|checked|fine|not (?:faults|bugs|issues))[*_]*(?::[*_]*)?\s*$",
    re.IGNORECASE,
)
_CLOSING = re.compile(
    r"[*_(]*(?:overall|in (?:summary|general|short)|(?:summary|conclusion|verdict|caveats?)\W*:"
    r"|(?:apart|aside) from th|other than th|everything else|the rest\b|no other\b|nothing else"
    r"|otherwise,? (?:the (?:change|code|diff|patch)|it looks|looks)"
    r"|I (?:did|could|have|was)(?: not|n['’]t)|I (?:only|reviewed|found no|changed no))",
    re.IGNORECASE,
)
_PLACE = re.compile(r"\W*[\w/.-]+\.\w+:\d")  # a file and a line
_PART_OF_AN_ITEM = re.compile(
    r"\W*(?:(?:suggested )?fix|why|impact|example)\b|[-*+] |```|~~~", re.I
)


class Listed(NamedTuple):
    items: list[str]
    remarks: str  # all else that the answer says


def split(answer: str) -> Listed:
    """Split an answer. With no list it is one item, unless it says that it found nothing."""
    lines = textwrap.dedent(answer).strip("\n").splitlines()
    code = quoting.fenced_lines(lines)
    prose = {number: line for number, line in enumerate(lines) if number not in code}
    marker, starts = _starts_of_items(prose)
    sections = (y for y, x in prose.items() if _QUESTIONS.match(x) or _OTHER_SECTION.match(x))
    opening = [line for y, line in prose.items() if y < min(starts, default=len(lines))]
    has_findings = marker not in (None, _BULLET) and min(starts) < next(sections, len(lines))
    first_section = next((y for y, x in prose.items() if _begins_remarks(x)), len(lines))
    has_findings |= any(y < first_section and _PLACE.match(prose[y]) for y in starts)
    if not has_findings and _finds_nothing(list(prose.values()) if marker is _BULLET else opening):
        return Listed([], _as_remarks(lines))
    if marker is None:
        end = next((y for y, line in prose.items() if y and _begins_remarks(line)), len(lines))
        item = "\n".join(lines[:end]).strip()
        return Listed([item] if item else [], _as_remarks(lines[end:]))
    reader = _Reader(marker, max(starts))
    for number, line in enumerate(lines):
        if number in starts:
            reader.take_start(line)
        else:
            reader.take(number, line, is_inside_code=number in code and number - 1 in code)
    texts = (item.text(marker) for item in reader.items)
    return Listed([text for text in texts if text], _as_remarks(reader.remarks))


def is_a_list_or_none(answer: str) -> bool:
    """Whether the answer marks items, or says that it has found nothing."""
    lines = textwrap.dedent(answer).strip("\n").splitlines()
    code = quoting.fenced_lines(lines)
    prose = {number: line for number, line in enumerate(lines) if number not in code}
    return _starts_of_items(prose)[0] is not None or _finds_nothing(list(prose.values()))


@dataclass
class _Item:
    title: str  # of the section that it is in, such as "Minor" or a file's name
    lines: list[str]

    def text(self, marker: re.Pattern[str]) -> str:
        """Return it without its marker, or nothing if it only says "None"."""
        found = marker.match(self.lines[0])
        marks = found.groupdict() if found else {}
        bold = "**" if marks.get("bold") and not marks.get("closed") else ""
        first = bold + marker.sub("", self.lines[0], count=1)
        text = "\n".join([first, textwrap.dedent("\n".join(self.lines[1:]))]).strip()
        if _NOTHING.fullmatch(text):
            return ""
        return f"{self.title}: {text}" if self.title else text


@dataclass
class _Reader:
    """Gives each line to an item or to the remarks."""

    marker: re.Pattern[str]
    last_start: int
    items: list[_Item] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)
    _open: _Item | None = None
    _title: str = ""
    _is_set_aside: bool = False  # in a section such as "Open questions", whose list is a remark

    def take_start(self, line: str) -> None:
        if self._is_set_aside:
            self.remarks.append(line)
            return
        while self.remarks and not self.remarks[-1].strip():
            self.remarks.pop()
        if self._open is None and self.remarks and _TITLE.fullmatch(self.remarks[-1]):
            title = self.remarks.pop()
            self._title = "" if _EMPTY_TITLE.fullmatch(title) else title.strip("#*: ")
        self.remarks.append("")
        self._open = _Item(self._title, [line])
        self.items.append(self._open)

    def take(self, number: int, line: str, is_inside_code: bool) -> None:
        is_at_the_margin = bool(line[:1].strip()) and not is_inside_code
        if is_at_the_margin and self._open and self._ends(self._open, number, line):
            self._open = None
        if self._open:
            self._open.lines.append(line)
            return
        self.remarks.append(line)
        if not is_at_the_margin:
            return
        if _QUESTIONS.match(line) or (self.items and _OTHER_SECTION.match(line)):
            self._is_set_aside = True
        elif _TITLE.fullmatch(line) or line.rstrip().endswith(":"):
            self._is_set_aside = False
            self._title = ""

    def _ends(self, item: _Item, number: int, line: str) -> bool:
        """Whether a line that is not indented comes after the item."""
        if _RULE.fullmatch(line) or _begins_remarks(line):
            return True
        if heading := _HEADING.match(line):
            own = _HEADING.match(item.lines[0])
            return own is None or len(heading[1]) <= len(own[1])
        follows_a_blank = not item.lines[-1].strip()
        if self.marker in (_HEADED, _BOLD) or _PART_OF_AN_ITEM.match(line) or not follows_a_blank:
            return False
        if _TITLE.fullmatch(line):
            return True
        # Some models write an item's paragraphs at the margin, below a title in bold.
        has_only_a_title = _TITLE.fullmatch(self.marker.sub("", item.lines[0], count=1))
        has_such_a_body = has_only_a_title and not any(x.startswith(" ") for x in item.lines[1:])
        return number > self.last_start and not has_such_a_body


def _starts_of_items(prose: dict[int, str]) -> tuple[re.Pattern[str] | None, set[int]]:
    """Return how the answer marks its items, and the lines on which they begin."""
    marked = {
        number: line
        for number, line in prose.items()
        if any(marker.match(line) for marker in _MARKERS) and not _RULE.fullmatch(line)
    }
    margin = min(map(_indent, marked.values()), default=0)
    outermost = {number: line for number, line in marked.items() if _indent(line) <= margin + 1}
    questions = next((y for y, line in prose.items() if _QUESTIONS.match(line)), len(prose))
    before_questions = [line for number, line in outermost.items() if number < questions]
    has_only_questions = not before_questions and questions > 0 and questions in prose
    for marker in _MARKERS:
        if any(map(marker.match, before_questions or outermost.values())):
            if has_only_questions and not _has_a_title_after(prose, questions):
                break
            return marker, {number for number, line in outermost.items() if marker.match(line)}
    return None, set()


def _has_a_title_after(prose: dict[int, str], start: int) -> bool:
    return any(_TITLE.fullmatch(line) for number, line in prose.items() if number > start)


def _finds_nothing(lines: list[str]) -> bool:
    """Whether the answer opens with "NONE", or closes with it, leaving aside later sections."""
    said = [line for line in lines if line.strip() and not _EMPTY_TITLE.fullmatch(line)]
    if said and _NOTHING.match(said[0]):
        return True
    for before, line in itertools.pairwise(said):
        if _QUESTIONS.match(before) or _OTHER_SECTION.match(before):
            return False
        if line.strip("*`. ") == "NONE" and not _TITLE.fullmatch(before):
            return True
    return False


def _begins_remarks(line: str) -> bool:
    return bool(_CLOSING.match(line) or _QUESTIONS.match(line) or _OTHER_SECTION.match(line))


def _as_remarks(lines: list[str]) -> str:
    """Leave out a bare "NONE", and a title or a rule that says nothing."""
    said = [x for x in lines if not (_EMPTY_TITLE.fullmatch(x) or _RULE.fullmatch(x))]
    text = re.sub(r"\n{3,}", "\n\n", "\n".join(said)).strip()
    return "" if _NOTHING.fullmatch(text) else text


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())
