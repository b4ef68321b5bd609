"""What all parts agree on: records, methods, errors and text rules. No I/O, no other csp import.

`errors`, `names` and `text` use the standard library alone, so quick commands may import them.
"""
