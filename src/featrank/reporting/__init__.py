"""A report as a web page. This only lays out what the studies found."""

from featrank.reporting._page import render

__all__ = ["render"]
