"""Tables that stay on disk, and are read a few columns at a time."""

from featrank.io.ondisk._opening import from_anndata, from_map, left_on_disk

__all__ = ["from_anndata", "from_map", "left_on_disk"]
