"""Find a vote or a yes in an answer, as models and people really write them."""

import re
from collections.abc import Collection

from csp.modes.answers import quoting

ABSTAIN = "abstain"

_DECORATION = re.compile(r"[*_`\"“”\[\]<>#]|\\(?=\w+\{)")
_LEAD = r"(?:\s*[:：=–—-]\s*|\s+(?:is|for|goes\s+to)\b\s*:?\s*|\s+)(?:for\s+)?\(?"
_CONTRAST = re.compile(r"\b(?:but|however|though|although|yet|until)\b", re.IGNORECASE)
_SECOND_LETTER = re.compile(
    r"\)?\s*(?:(?:or|and|[/&|])\s*(?i:proposal\s*)?[A-HJ-Z]\b|,\s*[A-Z]\W*$)"
)
# Only a bare yes approves: "ok, what does this delete?" must not.
_YES = re.compile(
    r"(?:y|yes|ok|okay|approved?|lgtm|go ahead)(?:,? (?:please|go ahead))?[.!]*", re.I
)
_NO = re.compile(r"\W*(?:n|no|nope|reject(?:ed)?|den(?:y|ied)|stop)\b", re.I)


def vote_in(text: str, letters: Collection[str]) -> str | None:
    """Return a letter of the ballot, or ABSTAIN."""
    choice = r"(?:(?:proposal|option|candidate)\s*\(?)?([a-z]{1,2}|abstain)\b"
    own, code = quoting.separate(text)
    one_liners = [block for block in code if "\n" not in block.strip()]
    found = _declared(choice, "\n".join(own)) or _declared(choice, "".join(one_liners))
    if found is None:
        return None
    word, rest, is_in_prose = found
    if word.lower() == ABSTAIN:
        return ABSTAIN
    is_an_article = word in ("a", "I") and re.match(r"\s+(?!because|since)[a-z]", rest)
    names_a_second = _SECOND_LETTER.match(rest) or (is_in_prose and _CONTRAST.search(rest))
    is_clear = word.upper() in letters and not is_an_article and not names_a_second
    return word.upper() if is_clear else None


def approval_in(text: str) -> bool | None:
    return True if _YES.fullmatch(text.strip()) else False if _NO.match(text) else None


def _declared(choice: str, text: str) -> tuple[str, str, bool] | None:
    """Return the choice, the rest of its line, and whether that is prose. The last one counts."""
    own = _DECORATION.sub("", text)
    forms = (
        rf"^[^\w\n]*(?:(?:my|final) +)*vote\s*[:：]\s*(?:for\s+)?\(?{choice}(.*)",
        rf"(?<!not )(?<!n't )(?<!n’t )(?<!never )\bvote{_LEAD}{choice}(.*)",
        rf"\A\W*{choice}(\W*)\Z",
    )
    for form in forms:
        if matches := re.findall(form, own[-4000:], re.IGNORECASE | re.MULTILINE):
            return matches[-1][0], matches[-1][1], form is forms[1]
    return None
