"""A reader for each family of file formats. Each gives a `RawTable`."""
