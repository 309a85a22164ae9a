import pytest
import safetensors.torch
import skimage.data
import torch
from torch.nn import functional

from inference import ImagingError
from inference.networks.architectures import build
from inference.training.encoders import find_encoder, load_encoder
from tests.conftest import skip_or_fail

IMAGENET_CATS, IMAGENET_ESPRESSO = range(281, 286), 967
VGG16_CONVOLUTIONS = (0, 2, 5, 7, 10, 12, 14, 17, 19, 21, 24, 26, 28)


def as_imagenet(picture):
    colours = (torch.tensor(picture) / 255 - torch.tensor([0.485, 0.456, 0.406])) / 0.226
    return functional.interpolate(colours.permute(2, 0, 1)[None], (160, 224), mode="area")


def test_resnet_from_hugging_face_still_knows_a_cat_and_a_coffee():
    try:
        path = find_encoder("timm/resnet50.a1_in1k")
    except ImagingError as error:
        skip_or_fail(str(error))
    network = build("deeplabv3plus", {"activation": "relu"}).eval()
    load_encoder(network, path)
    weights = safetensors.torch.load_file(path)
    pictures = torch.cat([as_imagenet(skimage.data.chelsea()), as_imagenet(skimage.data.coffee())])
    with torch.no_grad():
        deep = network.encoder(pictures)[-1]
    assert deep.shape[2:] == (10, 14)
    # Dilation only fills in between the places where the classifier's own stride lands.
    pooled = deep[..., ::2, ::2].mean((2, 3))
    cat, coffee = functional.linear(pooled, weights["fc.weight"], weights["fc.bias"]).argmax(1)
    assert int(cat) in IMAGENET_CATS
    assert int(coffee) == IMAGENET_ESPRESSO


def test_vgg_loads_from_a_file_by_the_published_names(tmp_path):
    source, network = (build("vgg16-unet", {"first_channels": 2}) for _ in range(2))
    names = [f"features.{n}.{part}" for n in VGG16_CONVOLUTIONS for part in ("weight", "bias")]
    weights = {name: source.encoder.state_dict()[name] for name in names}
    path = tmp_path / "vgg.safetensors"
    safetensors.torch.save_file({**weights, "head.fc.bias": torch.zeros(9)}, path)
    load_encoder(network, find_encoder(str(path)))
    pictures = torch.rand(1, 3, 32, 32)
    torch.testing.assert_close(network.encoder(pictures), source.encoder(pictures))
    with pytest.raises(ImagingError, match=r"needs features.0.weight of \[4, 3, 3, 3\]"):
        load_encoder(build("vgg16-unet", {"first_channels": 4}), path)


def test_a_pickle_and_a_missing_file_are_refused(tmp_path):
    network = build("vgg16-unet", {"first_channels": 2})
    torch.save(network.encoder.state_dict(), tmp_path / "vgg.pth")
    with pytest.raises(ImagingError, match="must be a safetensors file"):
        load_encoder(network, tmp_path / "vgg.pth")
    with pytest.raises(ImagingError, match="no such file"):
        find_encoder("weights/vgg.safetensors")
