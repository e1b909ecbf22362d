"""Reading tables as people have them, and writing them safely."""

from featrank.io.examples import EXAMPLES, example
from featrank.io.loaded import Loaded, ReadWarning
from featrank.io.reading import read, read_table

__all__ = ["EXAMPLES", "Loaded", "ReadWarning", "example", "read", "read_table"]
