"""Check a setting against a regular expression, with an error that a person can read."""

import re

from pydantic import AfterValidator


def matching(pattern: str, advice: str) -> AfterValidator:
    def check(text: str) -> str:
        if not re.fullmatch(pattern, text):
            raise ValueError(advice)
        return text

    return AfterValidator(check)
