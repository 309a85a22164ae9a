import weakref

import pytest
import torch

from inference.networks.devices import with_retries


def tries_of(largest_share, error=torch.OutOfMemoryError):
    """Work that fails on the GPU while its piece is too large."""
    tries, held = [], []

    def work(device, share):
        assert all(tensor() is None for tensor in held), "a failed try still holds its memory"
        tensor = torch.zeros(1)
        held.append(weakref.ref(tensor))
        tries.append((device, share))
        if device == "cuda" and share > largest_share:
            raise error("no room")
        return device

    assert with_retries(work, "cuda") == tries[-1][0]
    return tries


def test_work_that_fits_runs_once():
    assert tries_of(1) == [("cuda", 1)]


def test_running_out_of_memory_tries_smaller_pieces():
    assert tries_of(0.1) == [("cuda", 1), ("cuda", 1 / 4), ("cuda", 1 / 32)]


def test_the_cpu_takes_what_never_fits():
    assert tries_of(0)[3:] == [("cpu", 1)]


def test_the_cpu_takes_over_at_once_from_a_broken_gpu():
    assert tries_of(0, RuntimeError) == [("cuda", 1), ("cpu", 1)]


def test_bad_input_is_not_tried_again():
    with pytest.raises(ValueError, match="no room"):
        tries_of(0, ValueError)
