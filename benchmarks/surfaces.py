# mypy: allow-untyped-calls, disable-error-code="import-not-found"
"""Speed and quality of the metrics and meshes. From the repository: python -m benchmarks.surfaces

A CASE is a folder with `image.nii.gz` and `manual.nii.gz`. `speed` needs mikan-rs and vtk.
"""

import tempfile
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import click
import numpy as np
from trimesh import Trimesh

import inference
from benchmarks import measuring
from benchmarks.measuring import FOLDER, Cost, in_turns, resliced, slices_option
from inference import Volume
from inference.display.surface import display_surface
from inference.volume import bounding_box
from tests.inference import references

PEER_TRIANGLES = 100_000


@click.group(context_settings={"help_option_names": ["-h", "--help"]})
def main() -> None:
    warnings.simplefilter("ignore", FutureWarning)  # MONAI's, about its own calls


@main.command()
@click.argument("cases", type=FOLDER, nargs=-1, required=True)
@slices_option
def speed(cases: tuple[Path, ...], slices: int) -> None:
    """Time the metrics and the viewer's mesh against their peers: in turns, the best of three."""
    for case in cases:
        manual, network = _masks(case, slices)
        print(case.name, manual.array.shape)
        _race_metrics(manual, network)
        _race_meshes(manual)


@main.command()
@click.argument("folders", type=FOLDER, nargs=-1, required=True)
def quality(folders: tuple[Path, ...]) -> None:
    """Hold every case's two meshes to its mask; fail if one is open, 1% off or 0.5 mm off."""
    masks = (path for folder in folders for path in sorted(folder.glob("*/manual.nii.gz")))
    rows = np.array([_faults(inference.read_mask(path).canonical()) for path in masks])
    for name, (leaky, volume, centre, most) in zip(("full", "viewer"), rows.max(0), strict=True):
        print(
            f"{name} mesh, the worst of {len(rows)}: {'open' if leaky else 'watertight'}, "
            f"volume off by {volume:.2%}, centre by {centre:.3f} mm, {most:.0f} triangles"
        )
    if (rows[..., :3] > (0, 0.01, 0.5)).any():
        raise click.ClickException("a mesh is not true to its mask")


@main.command()
@click.argument("case", type=FOLDER)
@slices_option
def growth(case: Path, slices: int) -> None:
    """Time and peak memory at ten times the slices, each in a process of its own."""
    with tempfile.TemporaryDirectory() as folder:
        variants = measuring.alone(_write_variants, case, slices, Path(folder))
        for step in ("metrics", "mesh"):
            runs = {path.name: measuring.alone(_measure, step, path) for path in variants}
            for name, (cost, gigabytes) in runs.items():
                print(f"{step:<8}{name:<8}{cost} {cost.over(runs['same'][0])} {gigabytes:.2f} GB")


def _masks(case: Path, slices: int) -> tuple[Volume, Volume]:
    """The expert's mask and the network's."""
    image = resliced(inference.read_image(case / "image.nii.gz"), slices)
    manual = resliced(inference.read_mask(case / "manual.nii.gz"), slices)
    return inference.place_on(manual, image), inference.segment(image)


def _race(ours: Callable[[], Any], peers: dict[str, Callable[[], Any]]) -> dict[str, Any]:
    runs = in_turns({"SegJury": ours, **peers})
    for name, (cost, _) in runs.items():
        print(f"  {name:<26}{cost} {cost.over(runs['SegJury'][0])}")
    return {name: result for name, (_, result) in runs.items()}


def _race_metrics(manual: Volume, network: Volume) -> None:
    import mikan

    def rust(arrays: list[Any]) -> Any:
        scores = mikan.ArrayEvaluator(*arrays, spacing=manual.spacing_mm).labels(1)
        return scores.metrics(["dice", "jaccard", "hd95", "assd"])

    arrays = manual.array, network.array
    peers: dict[str, Callable[[], Any]] = {
        "mikan-rs": partial(rust, [array.T.astype(np.uint8, order="C") for array in arrays]),
        "MONAI": partial(references.monai_metrics, *arrays, manual.spacing_mm, 2.0),
    }
    found = _race(partial(inference.compare, manual, network), peers)
    gap = max(abs(getattr(found["SegJury"], key) - value) for key, value in found["MONAI"].items())
    print(f"  HD95 {found['SegJury'].hd95_mm:.1f} mm; largest difference from MONAI {gap:.1e}")
    if gap > 0.001:
        raise click.ClickException("the metrics differ from MONAI's")


def _race_meshes(mask: Volume) -> None:
    decimators = ("vtkDecimatePro", "vtkQuadricDecimation")
    peers = {name: partial(_vtk_mesh, mask, name) for name in decimators}
    found = _race(partial(display_surface, mask.canonical()), {**peers})
    theirs = [found[name].GetNumberOfPolys() for name in decimators]
    print(f"  {len(found['SegJury'].faces)} triangles; VTK has {theirs}")


def _vtk_mesh(mask: Volume, decimator: str) -> Any:
    """Flying edges on the liver's box, a windowed sinc filter, and decimation."""
    from vtkmodules import vtkCommonDataModel, vtkFiltersCore
    from vtkmodules.util.numpy_support import numpy_to_vtk

    def through(step: Any, data: Any) -> Any:
        step.SetInputData(data)
        step.Update()
        return step.GetOutput()

    voxels = np.pad(mask.array[bounding_box(mask.array)].T, 1).view(np.uint8)
    image = vtkCommonDataModel.vtkImageData(dimensions=voxels.shape[::-1], spacing=mask.spacing_mm)
    image.GetPointData().SetScalars(numpy_to_vtk(voxels.ravel()))
    edges = vtkFiltersCore.vtkFlyingEdges3D(compute_normals=False, compute_scalars=False)
    edges.SetValue(0, 0.5)
    mesh = through(vtkFiltersCore.vtkWindowedSincPolyDataFilter(), through(edges, image))
    reduction = max(0, 1 - PEER_TRIANGLES / mesh.GetNumberOfPolys())
    return through(getattr(vtkFiltersCore, decimator)(target_reduction=reduction), mesh)


def _faults(mask: Volume) -> list[tuple[bool, float, float, int]]:
    light = display_surface(mask)
    shown = Trimesh(light.vertices + mask.affine[:3, 3], light.faces, process=False)
    volume = np.count_nonzero(mask.array) * abs(np.linalg.det(mask.affine))
    centre = mask.affine[:3] @ np.append(np.argwhere(mask.array).mean(axis=0), 1)
    return [
        (
            not mesh.is_volume,
            abs(mesh.volume / volume - 1),
            float(np.linalg.norm(mesh.center_mass - centre)),
            len(mesh.faces),
        )
        for mesh in (inference.build_mesh(mask), shown)
    ]


def _write_variants(case: Path, slices: int, folder: Path) -> list[Path]:
    """The masks themselves, with each slice split in ten, and stacked ten times end to end."""
    for name, mask in zip(("manual", "network"), _masks(case, slices), strict=True):
        variants = {
            "same": mask,
            "thinner": resliced(mask, 10 * mask.array.shape[2]),
            "longer": measuring.stacked(mask, 10),
        }
        for variant, grown in variants.items():
            (folder / variant).mkdir(exist_ok=True)
            inference.write_volume(grown, folder / variant / f"{name}.nii.gz")
    return [folder / variant for variant in variants]


def _measure(step: str, folder: Path) -> tuple[Cost, float]:
    manual = inference.read_mask(folder / "manual.nii.gz")
    work: Callable[[], Any] = partial(display_surface, manual.canonical())
    if step == "metrics":
        work = partial(inference.compare, manual, inference.read_mask(folder / "network.nii.gz"))
    return in_turns({step: work})[step][0], measuring.peak_gigabytes()


if __name__ == "__main__":
    main()
