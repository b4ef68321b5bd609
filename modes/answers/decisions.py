"""Ask for a decision, and read it. Only a clear one counts.

An answer has no decision if it states two, if the one that it states is only quoted, or if it
approves and also lists a required fix, sets a condition or objects.
"""

import re
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from csp.modes.answers import objections, quoting

_MUST_FIX = "MUST FIX"

_MUST_FIX_LINE = re.compile(r"[\W_]*must[ _-]fix[*_` ]*(?:[:：]|$)(.*)", re.IGNORECASE)
_NO_FIXES = re.compile(r"[\W_]*(?:none|nothing|n/a)[^\w?]*", re.IGNORECASE)
_LIST_ITEM = re.compile(r"\s*(?:[-*•]|\d+[.)])\s")
_APPROVING = ("approve", "approved", "accept", "accepted", "lgtm", "looks good to me", "ship it")
_REVISING = (
    "revise",
    "request changes",
    "requesting changes",
    "changes requested",
    "changes required",
    "changes needed",
    "needs changes",
    "needs work",
    "needs revision",
)
_REJECTING = ("reject", "rejected", "not approved", "do not merge")
# A mode's own words that let something go ahead. They are held to the rules of an approval.
_ALSO_APPROVING = ("ship", "merge", "pass", "go", "ok", "ready")

_LABEL = r"(?:(?:my|final|overall|review) )*(?:decision|verdict|recommendation)"
_LEAD = r"(?:\s*[:：=–—-]\s*| is(?: to)?\b:?\s*)"
_LABELLED = re.compile(rf"(?:\d+\) )?[^\w\"'“‘«~]*{_LABEL}{_LEAD}(.*)", re.IGNORECASE)
_LABEL_ALONE = re.compile(rf"\W*{_LABEL}\W*", re.IGNORECASE)
_LABEL_IN_PROSE = re.compile(
    rf"\b{_LABEL}(?: (?:for|on) [^:：]{{1,80}})?\s*[:：]\s*(.{{0,60}})", re.IGNORECASE
)
_INTRODUCES_A_QUOTE = re.compile(
    r"\b(?:says?|said|wr[io]tes?|reads?|contains?|prints?|adds?|with|line|comment|example|be)"
    r"\b[^.]{0,40}:$",
    re.IGNORECASE,
)
_START_OF_A_REASON = re.compile(
    r"\W*$|\s*[^\w\s]|\s+(?:because|since|as[ -]is|with (?:\w+ )?(?:nits?|notes?|suggestions?))\b",
    re.IGNORECASE,
)
_END_OF_A_SENTENCE = re.compile(r"(?<=[.!?])(?<!\.\.)\s+")
_MAX_UNLABELLED_CHARS = 200
_WORD_JOINER = re.compile(r"_|(?<=\w)-(?=changes|requested|work)", re.IGNORECASE)
_DECORATION = re.compile(r"[*`\[\]<>#]|\\\w+(?=\{)")


class _RequiredFixes(NamedTuple):
    is_stated: bool  # the answer has the line
    has_any: bool  # one such line says something else than "none"
    other_lines: list[str]


def _required_fixes(lines: list[str]) -> _RequiredFixes:
    """Read the `MUST FIX:` line, whose list follows the label or stands below it.

    Whether that list is empty can be read in any language. A condition in prose cannot.
    """
    values = []
    other_lines = list(lines)
    for number, line in enumerate(lines):
        if not (found := _MUST_FIX_LINE.match(line)):
            continue
        below = (n for n in range(number + 1, len(lines)) if lines[n].strip())
        value = found[1]
        other_lines[number] = ""
        if not re.search(r"\w", value) and (first := next(below, None)) is not None:
            value = lines[first]
            other_lines[first] = ""
        values.append(value)
        following = next((lines[n] for n in below), "")
        if _LIST_ITEM.match(following) and not _LIST_ITEM.match(line):
            values.append(following)
    has_any = not all(map(_NO_FIXES.fullmatch, values))
    return _RequiredFixes(bool(values), has_any, other_lines)


class _Sentence(NamedTuple):
    text: str
    line: int


class _Statement(NamedTuple):
    option: str | None  # None: it has a label, and no clear word
    position: int  # of its sentence


def request(options: Sequence[str]) -> str:
    """Return the instructions that end a prompt whose answer is to have a decision."""
    ending = f"exactly one line: {_lines(options)}"
    reason = "your reasons"
    if approving := next(filter(_approves, options), None):
        label = _MUST_FIX
        ending = (
            f"two lines, and keep their labels in English. The first is `{label}: none`, or"
            f" `{label}:` and all that has to change before you would choose {approving}. The"
            f" second is {_lines(options)}. Choose {approving} only if the first says none"
        )
        reason = f"your reasons and the `{label}:` line"
    return (
        f"Give your reasons, then end with {ending}. If you have the room's `vote` tool, call it"
        f" instead, with that word as `choice`, and {reason} as `reason`."
    )


def reminder(options: Sequence[str]) -> str:
    """Return the prompt for a seat whose answer had no clear decision."""
    return f"Your decision could not be read, or it was mixed. {request(options)}"


def option_named(word: str, options: Collection[str]) -> str | None:
    """Return the option that a word means: "LGTM" means `approve`, or else `accept`."""
    return _meanings(options).get(_plain(word).lower().strip(" .!"))


def decision_in(
    text: str, options: Collection[str], earlier: str = "", last_part: str = ""
) -> str | None:
    """Return the one option that the answer clearly chooses.

    `earlier` is the seat's first answer, if this one follows a reminder. An approval does not
    undo an objection in that. `last_part` is what follows the seat's last tool call. An approval
    must stand in that, since the tool may have shown a defect.
    """
    words = _Vocabulary(options)
    own, code = quoting.separate(text)
    fixes = _required_fixes(own)
    lines = fixes.other_lines
    sentences = list(_sentences(lines))
    statements = list(_labelled(sentences, words)) or list(_unlabelled(sentences, lines, words))
    stated = {statement.option for statement in statements}
    if len(stated) != 1 or (option := stated.pop()) is None:
        return None
    if not _approves(option):
        return option
    if last_part not in ("", text):
        if fixes.has_any or decision_in(last_part, options, earlier) != option:
            return None
        if _required_fixes(quoting.separate(last_part).own).is_stated:
            return option  # what it doubted on the way, it has looked into
    if _needs_a_change(fixes, sentences) or not (fixes.is_stated or _is_readable(sentences, words)):
        return None
    is_mixed = _is_contradicted(statements[0], sentences, code, words) or _objects(earlier, words)
    return None if is_mixed else option


class _Vocabulary:
    """The words that stand for a turn's options."""

    def __init__(self, options: Collection[str]) -> None:
        self._meanings = _meanings(options)
        word = "|".join(map(re.escape, sorted(self._meanings, key=len, reverse=True)))
        self._leading = re.compile(rf"[^\w~]*(?:I )?({word})(?!\w)(.*)", re.IGNORECASE)
        self._alone = re.compile(
            rf"[^\w\"'“‘«~]*(?:I )?({word})(?: (?:it|this(?: \w+)?))?[^\w?]*", re.IGNORECASE
        )
        self._second = re.compile(rf"\W*(?:(?:or|and) \W*)?({word})\W*(?:$|[,/|])", re.IGNORECASE)

    def at_the_start(self, text: str) -> str | None:
        found = self._leading.match(text)
        return self._meanings.get(found[1].lower()) if found else None

    def alone_in(self, text: str) -> str | None:
        found = self._alone.fullmatch(text)
        return self._meanings.get(found[1].lower()) if found else None

    def stated_by(self, text: str) -> str | None:
        """Return the option that begins the text after a label, unless the rest unsettles it."""
        option = self.alone_in(text) or self.at_the_start(text)
        if option is None or not (found := self._leading.match(text)):
            return None
        rest = found[2]
        second = self._second.match(rest)
        if second and self._meanings.get(second[1].lower()) != option:
            return None
        if _refuses(option):
            return option
        is_only_a_reason = self.alone_in(text) or _START_OF_A_REASON.match(rest)
        is_limited = any(map(objections.has_reservation, [text[: found.start(1)], rest]))
        return option if is_only_a_reason and not is_limited else None


def _sentences(lines: list[str]) -> Iterator[_Sentence]:
    for number, line in enumerate(lines):
        for text in filter(None, _END_OF_A_SENTENCE.split(_plain(line))):
            yield _Sentence(text, number)


def _labelled(sentences: list[_Sentence], words: _Vocabulary) -> Iterator[_Statement]:
    """Yield each "Decision: word". The word may also stand below a label or a heading."""
    for position, sentence in enumerate(sentences):
        before = sentences[position - 1].text if position else ""
        if _LABEL_ALONE.fullmatch(sentence.text):
            continue
        if found := _LABELLED.match(sentence.text):
            is_quoted = _INTRODUCES_A_QUOTE.search(before[-200:])
            yield _Statement(None if is_quoted else words.stated_by(found[1]), position)
        elif _LABEL_ALONE.fullmatch(before) and words.at_the_start(sentence.text):
            yield _Statement(words.stated_by(sentence.text), position)


def _unlabelled(
    sentences: list[_Sentence], lines: list[str], words: _Vocabulary
) -> Iterator[_Statement]:
    """Yield a bare "LGTM" or "Changes requested" that opens or closes the answer.

    The prompt asks for a label. So without one, only a short answer that names no defect approves.
    """
    whole = " ".join(sentence.text for sentence in sentences)
    is_praise = len(whole) <= _MAX_UNLABELLED_CHARS and not objections.names_a_defect(whole)
    has_sections = any(line.lstrip().startswith("#") for line in lines[1:])
    for position, sentence in enumerate(sentences):
        option = words.alone_in(sentence.text)
        if option is None:
            continue
        if _refuses(option) or len(sentences) == 1:
            yield _Statement(words.stated_by(sentence.text), position)
        elif _approves(option) and position in (0, len(sentences) - 1):
            is_of_a_part = has_sections or (position and sentences[position - 1].text[-1] == ":")
            others = (other.text for other in sentences if other.line == sentence.line)
            is_limited = any(map(objections.has_reservation, others))
            is_clear = is_praise and not (is_of_a_part or is_limited)
            yield _Statement(option if is_clear else None, position)


def _needs_a_change(fixes: _RequiredFixes, sentences: list[_Sentence]) -> bool:
    """Beside an empty list of fixes, "should" is only advice."""
    objects = objections.objects if fixes.is_stated else objections.may_object
    return fixes.has_any or any(objects(sentence.text) for sentence in sentences)


def _is_readable(sentences: list[_Sentence], words: _Vocabulary) -> bool:
    """Whether an objection in the answer's reasons would be found."""
    reasons = (_LABEL_IN_PROSE.sub(r"\1", sentence.text) for sentence in sentences)
    return objections.is_english(" ".join(text for text in reasons if not words.alone_in(text)))


def _is_contradicted(
    approval: _Statement, sentences: list[_Sentence], code: list[str], words: _Vocabulary
) -> bool:
    """Whether the answer takes its approval back, or states another verdict too."""
    texts = [sentence.text for sentence in sentences]
    if any(map(objections.takes_back, texts[approval.position + 1 :])):
        return True
    # A model may put its own verdict in a block of code, so one that differs is not passed over.
    one_liners = [_plain(block) for block in code if "\n" not in block.strip()]
    mentioned = (found for text in texts + one_liners for found in _LABEL_IN_PROSE.findall(text))
    if any(words.at_the_start(text) not in (None, approval.option) for text in mentioned):
        return True
    return any(_refuses(words.alone_in(text) or "") for text in texts)


def _objects(text: str, words: _Vocabulary) -> bool:
    """Whether an answer that had no clear decision has spoken against the change."""
    fixes = _required_fixes(quoting.separate(text)[0])
    sentences = list(_sentences(fixes.other_lines))
    stated = (found for text, _ in sentences for found in _LABEL_IN_PROSE.findall(text))
    is_limited = any(not _approves(words.stated_by(found) or "") for found in stated)
    return is_limited or _needs_a_change(fixes, sentences)


def _meanings(options: Collection[str]) -> dict[str, str]:
    """Map each word, in lower case, to the option that it stands for."""
    own = {_plain(option).lower(): option for option in options}

    def first_among(family: Sequence[str]) -> str | None:
        return next((own[word] for word in family if word in own), None)

    synonyms = (
        dict.fromkeys(_APPROVING, first_among(_APPROVING))
        | dict.fromkeys(_REVISING, first_among(_REVISING + _REJECTING))
        | dict.fromkeys(_REJECTING, first_among(_REJECTING + _REVISING))
    )
    return {word: option for word, option in synonyms.items() if option} | own


def _approves(option: str) -> bool:
    return _plain(option).lower() in _APPROVING + _ALSO_APPROVING


def _refuses(option: str) -> bool:
    return _plain(option).lower() in _REVISING + _REJECTING


def _lines(options: Sequence[str]) -> str:
    return " or ".join(f"`DECISION: {option}`" for option in options)


def _plain(text: str) -> str:
    spaced = _WORD_JOINER.sub(" ", text)
    return " ".join(_DECORATION.sub("", spaced).replace("’", "'").split())
