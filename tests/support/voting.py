"""Read a ballot as a model would."""

import re


def proposals_on(prompt):
    """Return each letter with its proposal's first line."""
    return dict(re.findall(r"^Proposal ([A-Z]+)[^\n]*:\n> (.*)", prompt, re.MULTILINE))


def vote_for(words, prompt):
    letter = next(letter for letter, text in proposals_on(prompt).items() if words in text)
    return f"It is the best.\nVOTE: {letter}"
