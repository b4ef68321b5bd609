"""Search over the history, the memory, the tools and the code.

Each `Source` keeps an `Index` in step with what it stands for, and the `Searcher` asks them all. An
index is only a cache. Only `model.py` needs the extra `search`.
"""
