import pytest
import torch
from monai.networks.nets import UNet

from inference import Volume, compare
from inference.networks.architectures import build, read_options
from inference.networks.preprocessing import Preprocessing, as_tensor, predict_probability
from inference.training.losses import Loss


@pytest.mark.parametrize(
    ("name", "options", "steps"),
    [
        ("unet", {}, 40),
        ("unet", {"attention": True}, 40),
        ("vgg16-unet", {}, 30),
        ("deeplabv3plus", {}, 25),
        ("atrous-unet", {"levels": 2}, 25),
        ("atrous-unet", {"levels": 2, "atrous": 0, "convolutions": 2, "residual": False}, 25),
    ],
)
def test_each_architecture_learns_the_phantom(phantom, name, options, steps):
    torch.manual_seed(0)
    chosen = read_options(name, {"first_channels": 4, **options})
    part = slice(32, 224, 6), slice(8, 200, 6), slice(10, 74, 4 if chosen.dimensions == 3 else 16)
    scan, liver = (Volume(v.array[part], v.affine).canonical() for v in vars(phantom).values())
    feeding = Preprocessing(window=(0, 200), dimensions=chosen.dimensions)
    images, labels = (
        each[None, None] if chosen.dimensions == 3 else each.movedim(2, 0)[:, None]
        for each in (feeding.voxels(scan).contiguous(), as_tensor(liver.array))
    )
    network, loss = chosen.build(), Loss("dice-cross-entropy")
    optimiser = torch.optim.Adam(network.parameters(), 0.02, fused=True)
    for _ in range(steps):
        optimiser.zero_grad()
        loss(network(images), labels).backward()
        optimiser.step()
    torch.optim.swa_utils.update_bn([images], network)
    found = predict_probability(scan, network.eval(), feeding, "cpu")
    assert compare(liver, Volume(found.array > 0.5, found.affine)).dice > 0.85


def test_gates_that_are_wide_open_leave_the_plain_unet():
    plain = UNet(3, 1, 2, (2, 4, 8, 16, 32), (2, 2, 2, 2), norm="batch").eval()
    gated = build("unet", {"first_channels": 2, "attention": True}).eval()
    assert not gated.load_state_dict(plain.state_dict(), strict=False).unexpected_keys
    scan = torch.rand(1, 1, 16, 16, 16)
    assert not torch.allclose(gated(scan), plain(scan), atol=1e-4)
    biases = [bias for name, bias in gated.state_dict().items() if name.endswith("psi.1.bias")]
    assert len(biases) == 4
    for bias in biases:
        bias.fill_(50)
    torch.testing.assert_close(gated(scan), plain(scan))


@pytest.mark.parametrize(
    ("name", "published"), [("vgg16-unet", 14_714_688), ("deeplabv3plus", 23_508_032)]
)
def test_encoders_have_the_published_number_of_weights(name, published):
    with torch.device("meta"):
        assert sum(each.numel() for each in build(name, {}).encoder.parameters()) == published


def test_deeplab_has_only_elu_and_no_dropout():
    kinds = {type(layer) for layer in build("deeplabv3plus", {"first_channels": 2}).modules()}
    assert torch.nn.ELU in kinds
    assert not kinds & {torch.nn.ReLU, torch.nn.Dropout}
