"""Every question about one table, answered together."""

from featrank.studies.overview._study import report, report_job

__all__ = ["report", "report_job"]
