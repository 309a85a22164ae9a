"""Plain, slow forms of what `inference` does fast, for the tests and the benchmarks."""

import numpy as np
from scipy import ndimage


def dense_level_set(image, mask, preset):
    """Equation 4 of Nainamalai et al. on every pixel of a slice, in double precision."""
    down, across = np.gradient(ndimage.gaussian_filter(image.astype(float), preset.sigma))
    g = np.pad(1 / (1 + down**2 + across**2), 2, "symmetric")
    g_y, g_x = np.gradient(g)
    phi = np.where(mask, -preset.start, preset.start)

    def divergence(y, x):
        return np.gradient(y, axis=0) + np.gradient(x, axis=1)

    for step in range(preset.steps + preset.final_steps):
        phi = np.pad(phi, 2, "symmetric")
        phi_y, phi_x = np.gradient(phi)
        slope = np.sqrt(phi_y**2 + phi_x**2)
        n_y, n_x = phi_y / (slope + 1e-10), phi_x / (slope + 1e-10)
        well = np.where(slope <= 1, np.sinc(2 * slope), 1 - 1 / np.maximum(slope, 1))
        regular = divergence((well - 1) * phi_y, (well - 1) * phi_x) + ndimage.laplace(phi)
        bump = (1 + np.cos(np.pi * phi / preset.epsilon)) / (2 * preset.epsilon)
        dirac = bump * (np.abs(phi) <= preset.epsilon)
        length = g_y * n_y + g_x * n_x + g * divergence(n_y, n_x)
        alpha = preset.alpha if step < preset.steps else 0
        change = preset.mu * regular + dirac * (preset.lambda_ * length + alpha * g)
        phi = (phi + preset.time_step * change)[2:-2, 2:-2]
    return phi < 0


class PlainUNet:
    """The makers' layers, one torch call each, in float32 on whole tensors."""

    MARGIN = 13

    def __init__(self, weights):
        self.weights = weights

    def __call__(self, window, progress=None, slab_voxels=None):
        import torch
        from torch.nn import functional

        def layer(x, index):
            if index:
                x = functional.leaky_relu(functional.instance_norm(x, eps=1e-14), 0.01)
            weight, bias = (self.weights[f"layers.{index}.{part}"] for part in ("weight", "bias"))
            return functional.conv3d(x, weight, bias, padding="same")

        x, skips = window[None, None], []
        for index in (0, 2, 4, 6):
            x = layer(layer(functional.max_pool3d(x, 3) if index else x, index), index + 1)
            skips.append(x)
        for index, skip in zip((8, 10, 12), skips[2::-1], strict=True):
            x = functional.avg_pool3d(functional.interpolate(x, scale_factor=3), 3, stride=1)
            cut = (skip.shape[2] - x.shape[2]) // 2
            x = torch.cat([functional.pad(skip, [-cut] * 6), x], dim=1)
            x = layer(layer(x, index), index + 1)
        return layer(x, 14)[0, 0]


def plain_model(device="cpu"):
    """The default model with `PlainUNet` in place of its network."""
    import safetensors.torch
    import torch

    from inference.networks.default_model import install_default
    from inference.networks.folders import read_card, read_weights
    from inference.networks.models import Model

    card = read_card(folder := install_default())
    weights = safetensors.torch.load(read_weights(folder, card))
    network = PlainUNet({name: tensor.to(device) for name, tensor in weights.items()})
    return Model(card, network, device, torch.float32)


def monai_metrics(reference, candidate, spacing_mm, tolerance_mm):
    import torch
    from monai import metrics

    pair = [torch.from_numpy(mask.copy())[None, None] for mask in (candidate, reference)]
    options = {"include_background": True, "spacing": list(spacing_mm)}
    scores = {
        "dice": metrics.compute_dice(*pair),
        "jaccard": metrics.compute_iou(*pair),
        "hd95_mm": metrics.compute_hausdorff_distance(*pair, percentile=95, **options),
        "mean_surface_distance_mm": metrics.compute_average_surface_distance(
            *pair, symmetric=True, **options
        ),
        "surface_dice": metrics.compute_surface_dice(*pair, [tolerance_mm], **options),
    }
    return {name: score.item() for name, score in scores.items()}


def dice(first, second):
    return 2 * np.count_nonzero(first & second) / (first.sum() + second.sum())
