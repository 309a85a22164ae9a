"""How long work reports how far it has come."""

from collections.abc import Callable

Progress = Callable[[float], None]


def part_of(progress: Progress | None, start: float = 0, stop: float = 1) -> Progress:
    """A callback whose 0..1 fills `start..stop` of `progress`, or goes nowhere without one."""

    def report(done: float) -> None:
        if progress:
            progress(start + (stop - start) * done)

    return report
