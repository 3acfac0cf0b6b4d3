"""Task logs in every known layout, as one kind of table."""

from lidwatch.study.logs.driving import DriveOptions
from lidwatch.study.logs.log import NothingToScoreError, Task, TaskLog, task_named
from lidwatch.study.logs.reading import read_log

__all__ = ["DriveOptions", "NothingToScoreError", "Task", "TaskLog", "read_log", "task_named"]
