"""What `train` and `evaluate` share in reading a folder of labelled cases."""

import functools
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import click

from inference.progress import Progress
from reviewapp.cli.imaging import modality_option


def truth_options(command: Callable[..., None]) -> Callable[..., None]:
    """The command is given them as one `truth`."""

    @click.option(
        "--reference",
        "references",
        multiple=True,
        metavar="NAME",
        help="The true mask; * stands for anything. Of several, the first that a case has counts.  "
        "[default: manual, reference]",
    )
    @click.option("--vote", is_flag=True, help="Where a name fits several masks, let them vote.")
    @click.option(
        "--label",
        "labels",
        type=click.IntRange(1),
        metavar="N",
        multiple=True,
        help="Each label that is liver, if the true masks have several.",
    )
    @modality_option
    @functools.wraps(command)
    def with_truth(
        references: Sequence[str],
        vote: bool,
        labels: tuple[int, ...],
        modality: str | None,
        **others: Any,
    ) -> None:
        from inference.cases.files import DEFAULT_REFERENCES, Truth

        command(truth=Truth(references or DEFAULT_REFERENCES, vote, labels, modality), **others)

    return with_truth


@contextmanager
def passing_bar(label: str) -> Iterator[Progress]:
    """It leaves no trace, and is shown only on a terminal, so that a log has a line an epoch."""
    from tqdm import tqdm

    layout = "{l_bar}{bar}| {elapsed}<{remaining}"
    with tqdm(desc=label, total=1, leave=False, disable=None, delay=0.5, bar_format=layout) as bar:

        def show(done: float) -> None:
            bar.update(min(done, 1) - bar.n)

        yield show
