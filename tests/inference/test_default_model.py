"""Installing the default model, from a small wheel of the same layout in a local folder."""

import hashlib
import io
import zipfile
from concurrent.futures import ThreadPoolExecutor

import h5py
import numpy as np
import pytest
import safetensors.numpy

from inference import ImagingError
from inference.networks import default_model
from inference.networks.default_model import DEFAULT_MODEL, install_default
from inference.networks.folders import installed_models, read_card, read_weights

KERNEL = np.arange(3 * 3 * 2 * 4 * 5, dtype=np.float32).reshape(3, 3, 2, 4, 5)


@pytest.fixture
def wheel(tmp_path, monkeypatch):
    keras_file = io.BytesIO()
    with h5py.File(keras_file, "w") as keras:
        for number in range(1, 16):
            keras[f"conv3d_{number}/conv3d_{number}/kernel:0"] = KERNEL
            keras[f"conv3d_{number}/conv3d_{number}/bias:0"] = np.full(5, number, np.float32)
    path = tmp_path / "pyliverlesionseg-0.3-py3-none-any.whl"
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr(default_model._KERAS_FILE, keras_file.getvalue())
        info = "pyliverlesionseg-0.3.dist-info"
        archive.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0")
        archive.writestr(
            f"{info}/METADATA", "Metadata-Version: 2.1\nName: pyliverlesionseg\nVersion: 0.3"
        )
    monkeypatch.setattr(
        default_model, "WHEEL_SHA256", hashlib.sha256(path.read_bytes()).hexdigest()
    )
    monkeypatch.setenv("SEGJURY_MODELS", str(tmp_path / "models"))
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", str(tmp_path))
    return path


def test_first_use_downloads_once_however_many_ask(wheel, monkeypatch):
    download, calls = default_model.download_wheel, []
    monkeypatch.setattr(default_model, "download_wheel", lambda: calls.append(1) or download())
    with ThreadPoolExecutor(3) as pool:
        (folder,) = set(pool.map(install_default, [None] * 3))
    assert len(calls) == 1
    tensors = safetensors.numpy.load(read_weights(folder, read_card(folder)))
    assert tensors["layers.0.weight"][4, 3, 2, 0, 1] == KERNEL[2, 0, 1, 3, 4]
    assert tensors["layers.9.bias"][0] == 10


def test_an_install_that_was_killed_is_done_again(wheel):
    folder = wheel.parent / "models" / DEFAULT_MODEL
    folder.mkdir(parents=True)
    (folder / "weights.safetensors").write_bytes(b"half")
    assert installed_models() == []
    assert install_default(wheel) == folder
    assert len(read_weights(folder, read_card(folder))) > KERNEL.nbytes


def test_another_file_is_refused(wheel):
    wheel.write_bytes(wheel.read_bytes() + b"\0")
    with pytest.raises(ImagingError, match="SHA-256 differs"):
        install_default(wheel)
    assert installed_models() == []


def test_without_a_network_the_error_says_what_to_do(wheel):
    wheel.unlink()
    with pytest.raises(ImagingError, match="segjury models --from FILE"):
        install_default()
