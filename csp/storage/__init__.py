"""Where CSP keeps its files, how it writes them safely, and which project a room belongs to.

Every command loads this package, so its tuples do without `typing`, which is slow to import.
"""
