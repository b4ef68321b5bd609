"""Run the benchmarks, and print their figures as a Markdown table."""

import argparse
import sys

from tools.bench import (
    checkpoints,
    commands,
    crowd,
    dashboard,
    delivery,
    echo,
    fanout,
    history,
    idle,
    large_message,
    launch,
    output,
    report,
    retrieval,
    search,
)
from tools.bench.sampling import Effort

BENCHMARKS = {
    module.__name__.rpartition(".")[2]: module
    for module in (
        echo,
        output,
        delivery,
        fanout,
        commands,
        launch,
        history,
        idle,
        crowd,
        dashboard,
        retrieval,
        search,
        large_message,
        checkpoints,
    )
}


def main():
    summaries = (f"  {name:15}{m.__doc__.splitlines()[0]}" for name, m in BENCHMARKS.items())
    parser = argparse.ArgumentParser(
        prog="bin/bench",
        description=f"{__doc__} Exits with 1 if a target is missed.",
        epilog="\n".join(["benchmarks:", *summaries]),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("names", nargs="*", metavar="NAME", help="default: all")
    arguments = parser.parse_args()
    if unknown := [name for name in arguments.names if name not in BENCHMARKS]:
        parser.error(f"no benchmark is called {unknown[0]}; there are {', '.join(BENCHMARKS)}")

    print(report.machine(), report.HEADER, sep="\n\n", flush=True)
    is_missed = False
    for name in arguments.names or BENCHMARKS:
        for figure in BENCHMARKS[name].measure(Effort()):
            print(report.row(figure), flush=True)
            is_missed |= figure.is_missed
    return int(is_missed)


if __name__ == "__main__":
    sys.exit(main())
