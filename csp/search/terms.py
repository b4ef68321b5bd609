"""A text and a query as words. No I/O."""

import re
from dataclasses import dataclass
from functools import cached_property

from csp.parsing.keywords import keywords

_WORD = re.compile(r"[^\W_]+")
_HUMP = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_CAMEL = re.compile(r"\b[A-Za-z0-9_]+[A-Z][a-z]\w*|\b\w*[a-z][A-Z]\w*")
_UNSPACED = re.compile("[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]")  # scripts
_MOST_TERMS = 64
_SHORTEST_STEM = 4
_LONGEST_ENDING = 3


def searchable(text: str) -> str:
    """Return what is indexed: `parseUrl` is found as itself, and as `parse` or `url`."""
    parts = (_HUMP.sub(" ", word) for word in _CAMEL.findall(text))
    return _spaced(" ".join([text, *parts])).casefold()


def as_prose(text: str) -> str:
    """Return what is embedded. Punctuation would take half of the few tokens that a model reads."""
    return " ".join(_WORD.findall(_HUMP.sub(" ", text)))


@dataclass(frozen=True)
class Query:
    text: str

    @cached_property
    def words(self) -> list[str]:
        both = f"{self.text} {_HUMP.sub(' ', self.text)}"
        return (keywords(both) or _WORD.findall(self.text.casefold()))[:_MOST_TERMS]

    @cached_property
    def phrases(self) -> list[str]:
        """For FTS5: letters and digits in quotes, so that nothing in a query is an operator."""
        names = (_WORD.findall(name.casefold()) for name in self.text.split()[:_MOST_TERMS])
        joined = [" ".join(parts) for parts in names if parts[1:]]  # as in `os.path.join`
        pairs = [  # a sentence in a script without spaces would be one phrase, found nowhere
            word[at : at + 2]
            for word in self.words
            if _UNSPACED.search(word)
            for at in range(len(word) - 1)
        ]
        terms = dict.fromkeys([*self.words, *joined, *pairs[:_MOST_TERMS]])
        return [f'"{_spaced(term)}"' for term in terms]

    def share_in(self, text: str) -> float:
        """Return about how many of its words a text has, from 0 to 1."""
        folded = text.casefold()
        stems = [word[: max(_SHORTEST_STEM, len(word) - _LONGEST_ENDING)] for word in self.words]
        return sum(stem in folded for stem in stems or [self.text]) / max(len(stems), 1)

    def occurs_in(self, text: str) -> bool:
        return self.text.casefold() in text.casefold()


def _spaced(text: str) -> str:
    return text if text.isascii() else _UNSPACED.sub(r" \g<0> ", text)
