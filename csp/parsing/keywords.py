"""The words of a text that say what it is about."""

import re

_COMMON = frozenset(
    re.findall(
        r"\w+",
        """a about all also an and any are as at be been but by can could did do does for from had
        has have how i if in into is it its me my no not of on or our please s should so t than
        that the their them then there these they this to us was we were what when where which
        who why will with would you your""",
    )
)


def keywords(text: str) -> list[str]:
    """Return the keywords in lower case, each once, without common English words."""
    words = dict.fromkeys(re.findall(r"[^\W_]+", text.casefold()))
    return [word for word in words if word not in _COMMON]
