"""What can be recovered when two people talk at once on one channel.

Inside the library a *signal* is a 1-D float array at 16 kHz, nominally between -1 and 1.
`read` and `prepare` make one from a file or from any other array. Results are pandas tables, and
bad input raises `ValueError`.
"""

import lazy_loader

# The names in __init__.pyi load on first use, which keeps the command line quick to start.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
