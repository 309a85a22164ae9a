"""Where torch works, and what happens when a GPU cannot do the work."""

import gc
import logging
from collections.abc import Callable
from typing import TypeVar

import torch

Result = TypeVar("Result")

# The share of its usual piece that the work takes at a time, try by try.
_SHARES = (1.0, 1 / 4, 1 / 32)
_LOG = logging.getLogger(__name__)


def best_device() -> str:
    return "cuda" if torch.cuda.is_available() else "cpu"


def with_retries(work: Callable[[str, float], Result], device: str) -> Result:
    """`work(device, share)` in ever smaller pieces while memory runs out, and last on the CPU."""
    for share in _SHARES if device != "cpu" else ():
        try:
            return work(device, share)
        except torch.OutOfMemoryError:
            _LOG.warning("The GPU ran out of memory")
        except RuntimeError as error:
            # A fault in the driver or a library lasts, whatever the size of the piece.
            _LOG.warning("The GPU failed: %s", str(error))  # the error would keep its tensors
            break
        # Only here has the error let go of the failed try's tensors.
        gc.collect()
        torch.cuda.empty_cache()
    return work("cpu", 1.0)
