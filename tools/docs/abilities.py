"""Write the tables of what CSP can do with each CLI, from the results of the suite."""

import re
from pathlib import Path

from tests.real.suite import results
from tests.real.suite.behaviours import BEHAVIOURS
from tests.real.suite.conditions import CONDITIONS
from tools.docs.tables import table

PAGE = Path(__file__).parents[2] / "docs/reference/agent-clis.md"
_GENERATED = re.compile(r"(?s)(?<=<!-- generated: begin -->\n).*(?=<!-- generated: end -->)")
_NOT_RUN = "not run"
_WORDS = {
    results.WORKS: "yes",
    results.IN_PART: "partly",
    results.LACKS: "n/a",
    results.FAILS: "**fails**",
    _NOT_RUN: _NOT_RUN,
}


def page():
    return _GENERATED.sub(lambda _: section(results.load()), PAGE.read_text())


def section(outcomes):
    outcomes = dict.fromkeys(results.CELLS, _NOT_RUN) | outcomes
    clis = list(dict.fromkeys(cell.cli for cell in outcomes))
    reasons = {}  # each with its number, in the order of first use

    def shown(outcome):
        kind, _, reason = outcome.partition(": ")
        number = f" ({reasons.setdefault(reason, len(reasons) + 1)})" if reason else ""
        return _WORDS[kind] + number

    def usual(cli, behaviour):
        return outcomes[results.Cell(cli, "usual", behaviour)]

    def under(cli, condition):
        found = {name: outcomes[results.Cell(cli, condition, name)] for name in BEHAVIOURS}
        if len(alike := set(found.values())) == 1:
            return shown(*alike)
        others = [f"{name}: {shown(it)}" for name, it in found.items() if it != usual(cli, name)]
        return f"yes, except {', '.join(others)}" if others else "yes"

    by_behaviour = [
        (name, behaviour.means, *(shown(usual(cli, name)) for cli in clis))
        for name, behaviour in BEHAVIOURS.items()
    ]
    by_condition = [
        (name, condition.means, *(under(cli, name) for cli in clis))
        for name, condition in CONDITIONS.items()
        if name != "usual"
    ]
    heading = ["Meaning", *(f"`{cli}`" for cli in clis)]
    parts = [
        table(["Ability", *heading], by_behaviour),
        'The suite also tries every ability under each of these conditions. Here, "yes" means\n'
        "that every ability works as in the table above.",
        table(["Condition", *heading], by_condition),
        "\n".join(f"{number}. {reason}" for reason, number in reasons.items()),
    ]
    return "\n" + "\n\n".join(parts) + "\n\n"
