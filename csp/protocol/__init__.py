"""What crosses the wire or is stored: records, methods, their params and results, and errors.

It does no I/O and imports no other part of CSP. `errors`, `names` and `text` use only the standard
library, so that `csp send` can import them and still start quickly.
"""
