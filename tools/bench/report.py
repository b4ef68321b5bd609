"""Figures as Markdown, ready to paste into docs/project/performance.md."""

import os
import platform
import subprocess

import psutil

HEADER = "| Work | CSP | Baseline | Ratio | Target | Result |\n|---|---|---|---|---|---|"


def machine():
    tmux = subprocess.run(["tmux", "-V"], capture_output=True, text=True, check=True).stdout
    memory = psutil.virtual_memory().total / 2**30
    return (
        f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores, {memory:.0f} GiB, "
        f"Python {platform.python_version()}, {tmux.strip()}. "
        f"Load at the start: {os.getloadavg()[0]:.1f}."
    )


def row(figure):
    baseline = ratio = target = result = ""
    if figure.baseline:
        baseline = f"{_amount(figure.baseline.value, figure.unit)}: {figure.baseline.name}"
        ratio = f"{figure.ratio:.2f}x"
    if figure.target:
        relation, bound = figure.target
        target = f"{relation} {f'{bound:g}x' if figure.baseline else _amount(bound, figure.unit)}"
        result = "**missed**" if figure.is_missed else "met"
    cells = figure.work, _amount(figure.value, figure.unit), baseline, ratio, target, result
    return f"| {' | '.join(cells)} |"


def _amount(value, unit):
    number = f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
    return f"{number}{unit}" if unit in ("%", "/s") else f"{number} {unit}"
