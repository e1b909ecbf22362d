"""Which features of a table matter, how far that can be trusted, and which to keep."""

import lazy_loader

# The names in __init__.pyi load on first use, which keeps `featrank --help` quick.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
