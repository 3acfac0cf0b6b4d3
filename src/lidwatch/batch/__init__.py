"""Many recordings at once, on this machine or on a Dask cluster."""

from lidwatch.batch.entry import analyze_many, rescore_many
from lidwatch.batch.finished import Batch
from lidwatch.batch.job import Outcome

__all__ = ["Batch", "Outcome", "analyze_many", "rescore_many"]
