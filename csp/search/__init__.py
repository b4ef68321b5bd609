"""Search over the history, the memory, the tools and the code.

Each `Source` keeps an `Index` in step with what it stands for, and the `Searcher` asks them all. An
index is only a cache. `model.py` and `vectors.py` need the extra `search`, and nothing else does.
"""
