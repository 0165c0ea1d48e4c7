"""Progress and messages, which go to standard error."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskID, TextColumn, TimeElapsedColumn


def say(message: str) -> None:
    print(message, file=sys.stderr)


@contextmanager
def progress() -> Iterator[Callable[[str, int, int | None], None]]:
    """Bars on a terminal. A log or a pipe gets messages only."""
    columns = TextColumn("{task.description}"), BarColumn(), TextColumn("{task.completed:,}")
    console = Console(stderr=True)
    bars = Progress(*columns, TimeElapsedColumn(), console=console)
    with bars if console.is_terminal else nullcontext():
        tasks: dict[str, TaskID] = {}

        def report(task: str, done: int, total: int | None) -> None:
            if task not in tasks:
                tasks[task] = bars.add_task(task, total=total)
            bars.update(tasks[task], completed=done, total=total)

        yield report
