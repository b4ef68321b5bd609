"""Every benchmark still imports, and a quick one runs. No timing is judged."""

from tools.bench import report
from tools.bench.__main__ import BENCHMARKS
from tools.bench.figure import Baseline, Figure, Target
from tools.bench.sampling import Effort


def test_a_benchmark_gives_rows():
    assert [report.row(figure) for figure in BENCHMARKS["crowd"].measure(Effort(0.02))]


def test_a_target_judges_the_ratio_if_there_is_a_baseline():
    at_most_4 = Target("at most", 4)
    assert not Figure("work", 30, "ms", Baseline("bare", 10), at_most_4).is_missed
    assert Figure("work", 30, "ms", target=at_most_4).is_missed
