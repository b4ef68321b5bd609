"""The benchmarks behind `bin/bench`. docs/project/performance.md has their figures and method.

Each is a module whose `measure(effort)` checks that the work was done, and yields figures.
"""
