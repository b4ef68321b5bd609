"""Find the conditions and objections that keep a stated approval from being a clear one.

A match only means that the seat is asked again, or that someone else decides. So where a phrase
could be read both ways, it counts as an objection.
"""

import re


def _pattern(*alternatives: str) -> re.Pattern[str]:
    return re.compile("|".join(alternatives), re.IGNORECASE)


_CONDITION = (
    r"(?:once|if|after|when|provided|providing|assuming|unless|until|pending|subject to"
    r"|contingent|conditional(?:ly)?|(?:as|so) (?:long|soon) as|on (?:the |one )?condition)\b"
)
_CONTRAST = r"(?:but|however|except|though|although|yet|apart from|aside from|other than)\b"
_FIXED = (
    r"(?:fixed|changed|addressed|resolved|restored|reverted|corrected|removed|added|updated"
    r"|handled|reworked|rewritten|undone|put back)\b"
)
_FIX = r"(?:fix|restore|revert|undo|reinstate|re-add|(?:put|send|bring) (?:\S+ ){1,4}back)\b"
_COME_BACK = r"(?:come back|go back|be (?:restored|reverted))"
_PROVIDED_THAT = (
    r"(?:(?:as|so) long as|provid(?:ed|ing)(?= that| the| you| it)|on (?:the |one )?condition"
    r"|(?:if|once|assuming|assumption that) you)\b"
)
_NOT = r"(?:cannot|\w+n't|(?:can|could|will|would|do|should|must|am|are) not)"
_ADVERBS = r"(?: (?:\w+ly|yet|in good conscience|going to|able to|ready to|comfortable))*"
_THE_CHANGE = r"(?:this|it|that|(?:this|the|these) (?:changes?|patch|diff|pr|branch|commit|work))"

_RESERVATION = _pattern(
    rf"\b{_CONDITION}",
    rf"\b{_CONTRAST}",
    r"\b(?:must|should|needs?|please|first|only|modulo|partial(?:ly)?|in part|in principle|maybe"
    r"|probably|tentative(?:ly)?|provisional(?:ly)?|reservations?|caveats?|withheld|denied"
    r"|conditions?|required)\b",
    rf"\bwith\b.{{0,60}}\b(?:{_FIXED}|changes?\b|fix(?:es)?\b)",
    r"\bnot\W*$|\bnot yet\b|(?:^|[,;:(–—-])\s*fix\b",
    r"[?❌⚠🚫⛔👎]",
)
_RETRACTION = _pattern(
    rf"\W*(?:{_CONDITION}|{_CONTRAST}|(?:only|wait|actually|on second thoughts?|correction)\b)"
)
_REFUSAL = _pattern(
    r"\bconditional(?:ly)? approv|\b(?:i|we) object\b",
    r"\b(?:approv\w*|accept\w*|lgtm)\b.{0,30}\b(?:with|on) (?:a|one|two|the|these) conditions?\b",
    rf"\b{_PROVIDED_THAT}.{{0,200}}\b(?:{_FIX}|{_FIXED})",
    rf"\b(?:i|we)(?: \w+ly| still)?(?: {_NOT}|'m not|'d not|(?:'m| am| are) unable to| refuse to)"
    rf"{_ADVERBS} (?:approv|accept|merg|sign(?:ing)? off|recommend|let)",
    rf"\b{_THE_CHANGE}(?: still)? {_NOT}{_ADVERBS}"
    r" (?:be (?:merged|approved|accepted|shipped)|land|ship|go in|merge\W*$)",
    rf"^\W*(?:please )?{_NOT} (?:approve|accept|merge|ship|land)\b",
    r"(?:\bnot|n't)(?: yet)? (?:ready(?: to| for|\W*$)|safe to merge|approved|mergeable)",
    r"\b(?:is|are|'s|find \w+) (?:\w+ )?unacceptable\b|^\W*unacceptable\b",
    r"(?:\bnot|n't) (?:acceptable|ok|okay)\b",
    r"\b(?:task|work|change) (?:is not|isn't) (?:yet )?(?:done|finished|complete)",
    r"\b(?:tests?|build|import) (?:is|are) (?:now |still )?(?:broken|failing)\b",
    r"\b(?:i|we)(?:'m| am| have to| must)? (?:reject|request(?:ing)? changes|withdraw|retract)",
    rf"\b(?:approv(?:e|ed|al|ing)|lgtm|(?:i|we)(?:'d|'ll| \w+)? accept|(?:to|can be) merged?)"
    rf"(?: {_THE_CHANGE})?(?: is)?,? (?:but )?(?:only )?{_CONDITION}",
    rf"\b{_CONDITION}.{{0,200}}\b(?:(?:i|we)(?:'d|'ll| will| would| can) (?:approve|accept)"
    rf"|can be merged|(?:good|ready|fine|ok|safe) to (?:merge|go|land))",
)
_DEMAND = _pattern(
    r"\b(?:before|prior to) (?:(?:this|it|we|you|i|the \w+)(?:'s| is| can be| can| gets)? )?"
    r"(?:merg\w*\b(?! (?:the|two|its|their) (?!branch|change|patch|pr\b|task|work))|land|ship"
    r"|approv|go(?:es)? in)",
    rf"\b(?:must|(?:needs?|has|have) to)(?: still| first| also)? be {_FIXED}",
    rf"\b(?:must|(?:needs?|has|have) to) {_COME_BACK}",
    r"\b(?:must|(?:needs?|has|have) to)\b.*\bfirst\W*$",
    r"\b(?:must|you (?:need|have) to)[ -](?:fix|change|restore|revert|address)",
    r"\b(?:changes?|fix(?:es)?) (?:are |is )?(?:still )?(?:requested|required|needed)\W*$",
    r"(?<!non-)\b(?:blockers?|blocking (?:issue|problem|bug|concern)s?|blocks? (?:the )?merg\w+)\b",
    r"^\W*(?:blocking|required)\s*:",
    r"^\W*(?:conditions?|prerequisites?|must[ -](?:fix|change))\s*:",
    rf"^\W*(?:please |just |first |then )*{_FIX}(?! (?:is|was|looks|seems|works)\b|:)",
    r"^\W*please put\b",
    r"^\W*(?:please |just )*(?:add|remove|change|update|handle|rename|delete|make)\b.*\bfirst\W*$",
)
_ADVICE = _pattern(rf"\bshould {_COME_BACK}")
# What takes a demand back, in the clause that makes it: "nothing must be fixed before merging".
_WAIVER = _pattern(
    r"\b(?:blockers?|issues?|bugs?)\b.{0,60}\b(?:is|are|was|were|has been|have been) (?:now )?"
    r"(?:fixed|resolved|addressed|gone)\b",
    r"^\W*i (?:ran|read|checked|verified|tested|confirmed)\b",
    r"\b(?:nothing|none|neither|optional(?:ly)?|non-blocking)\b",
    r"\b(?:no|without) (?:\w+ ){0,2}"
    r"(?:block\w+|changes?|fix(?:es)?|issues?|problems?|need|reason|faults?|bugs?|concerns?)\b",
    r"(?:\bnot|n't) (?:an?|need\w*|have to|required?|necessary|see|find|think|consider|worth"
    r"|something|anything|block\w*)\b",
)
_DEFECT = _pattern(
    r"\b(?:break|broke|fail|crash|delet|remov|drop|leak|wrong|incorrect|miss|weaken|regress|bug"
    r"|error|fault|skip|disabl|los[est]|unsafe|vulnerab)"
)
_UNREAD = _pattern(
    rf"\b(?:i|we) (?:{_NOT}|did not|have not|(?:was|am) unable to)"
    r" (?:review|read|see|open|finish|access)\w* (?:the |this )?(?:diff|changes?|patch|review)",
    rf"\b(?:i|we) {_NOT} (?:\w+ or )?(?:read|see|view|open) anything",
)
_END_OF_A_CLAUSE = re.compile(r"[,;]| [–—-] |—|\b(?:but|and|so|however)\b", re.IGNORECASE)

# Words and endings that are common in an English review, and rare in other languages.
_ENGLISH = _pattern(
    r"the|and|it|its|this|that|these|with|without|not|are|has|have|does|did|can|from|by|but|now",
    r"to|for|you|what|which|nothing|none|any|both|each|only|well|good|fine|right|nice|clean|sound",
    r"looks?|seems?|works?|pass(?:es)?|changes?|covers?|match(?:es)?|issues?|bugs?|fix(?:es)?",
    r"\w{3,}(?:ed|ly)|\w+'(?:s|t|ll|ve)",
)
_MIN_WORDS_TO_JUDGE = 4
_MIN_ENGLISH_SHARE = 0.1  # of the words. English prose has about 0.3
_MAX_NON_ASCII_SHARE = 0.2  # of the letters


def is_english(text: str) -> bool:
    """Whether the text is in the language of these patterns. File names do not count."""
    letters = [letter for letter in text if letter.isalpha()]
    if sum(not letter.isascii() for letter in letters) > _MAX_NON_ASCII_SHARE * len(letters):
        return False
    bare = (word.strip(".,;:!?()\"'") for word in text.split())
    words = [word for word in bare if word.replace("'", "").isalpha()]
    english = sum(bool(_ENGLISH.fullmatch(word)) for word in words)
    return len(words) < _MIN_WORDS_TO_JUDGE or english >= _MIN_ENGLISH_SHARE * len(words)


def has_reservation(words: str) -> bool:
    """Whether the words that stand right beside a verdict limit it, as in "approve, once ..."."""
    return bool(_RESERVATION.search(words))


def names_a_defect(text: str) -> bool:
    clauses = re.split(r"[.!;,]\s", text)
    return any(_DEFECT.search(clause) and not _WAIVER.search(clause) for clause in clauses)


def has_not_read_the_diff(text: str) -> bool:
    return bool(_UNREAD.search(text.replace("’", "'")))


def takes_back(sentence: str) -> bool:
    """Whether a sentence that comes after a verdict takes it back or sets a condition."""
    return bool(_RETRACTION.match(sentence))


def objects(sentence: str) -> bool:
    """Whether a sentence, anywhere in a review, refuses the change or demands another first."""
    if _REFUSAL.search(sentence) or has_not_read_the_diff(sentence):
        return True
    return _asks(_DEMAND, sentence)


def may_object(sentence: str) -> bool:
    """Whether it objects, or gives advice that could be meant as a demand."""
    return objects(sentence) or _asks(_ADVICE, sentence)


def _asks(request: re.Pattern[str], sentence: str) -> bool:
    clauses = _END_OF_A_CLAUSE.split(sentence)
    return any(request.search(clause) and not _WAIVER.search(clause) for clause in clauses)
