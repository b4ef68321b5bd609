"""All that exists for the sake of CSP 0.1's users. docs/from-0.1.md is its manual.

These are adapters: they turn 0.1's variables, flags and routes into settings and method calls.
Only `csp.cli` imports them, so the rest of CSP knows nothing of 0.1.
"""
