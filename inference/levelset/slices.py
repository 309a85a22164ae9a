"""Distance-regularised level set evolution on one slice, compiled, in a narrow band.

    dφ/dt = μ div(d(|∇φ|) ∇φ) + λ δ(φ) div(g ∇φ/|∇φ|) + α g δ(φ)

Far from the contour φ is flat and nothing happens. The band holds every pixel within `_REACH` of
anywhere the contour has been, as runs of whole cells along rows, which the compiler vectorises.
Planes are flat arrays with two mirrored pixels round them; indices are unsigned, since a test for
negative ones would stop that vectorisation.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numpy import float32 as f32
from numpy import uint64 as u64
from numpy.polynomial import Chebyshev, Polynomial
from scipy import ndimage

from inference.home import home
from inference.levelset.presets import SlicePreset
from inference.volume import Array

_REACH = 6
_CELL = 8
_GHOST = 2
_STEPS_BETWEEN_CHECKS = 8

Function = TypeVar("Function", bound=Callable[..., Any])
_CONFIG: Any = numba.config
_CONFIG.CACHE_DIR = _CONFIG.CACHE_DIR or str(home() / "cache" / "numba")
THREADS: int = _CONFIG.NUMBA_NUM_THREADS  # the cores that this process may use


def _compiled(function: Function) -> Function:
    jit = numba.njit(nogil=True, cache=True, error_model="numpy", fastmath={"contract"})
    return cast(Function, jit(function))


def _in_squares(function: Callable[[Array], Array]) -> tuple[f32, ...]:
    """An even function on 0..1 as a polynomial in x², highest power first; sines are slow."""
    fit = Chebyshev.interpolate(lambda square: function(np.sqrt(square)), 7, domain=[0, 1])
    return tuple(fit.convert(kind=Polynomial).coef[::-1].astype(f32))


_WELL = _in_squares(lambda slope: np.sinc(2 * slope) - 1)
_BUMP = _in_squares(lambda x: (1 + np.cos(np.pi * x)) / 2)


def evolve_slice(image: Array, mask: Array, preset: SlicePreset) -> Array:
    """The pixels where φ < 0 after the preset's steps."""
    rows, columns = mask.shape
    border = ((_GHOST, _GHOST), (_GHOST, _GHOST + -(columns + 2 * _GHOST) % _CELL))
    smooth = ndimage.gaussian_filter(image.astype(f32, order="C"), preset.sigma)
    down, across = np.gradient(smooth)
    edges = np.ascontiguousarray(np.pad(1 / (1 + down**2 + across**2), border, "symmetric"))
    inside = np.ascontiguousarray(np.pad(mask, border, "symmetric"))
    phi = np.where(inside, f32(-preset.start), f32(preset.start))
    rates = np.array([preset.mu, preset.lambda_ / preset.epsilon, preset.alpha / preset.epsilon])
    weights = (*(rates * preset.time_step).astype(f32), f32(1 / preset.epsilon))
    phi = _evolve(phi, edges, inside, columns, weights, preset.steps, preset.final_steps)
    return np.asarray(phi[_GHOST : _GHOST + rows, _GHOST : _GHOST + columns] < 0)


@_compiled
def _evolve(
    phi: Array,
    edges: Array,
    inside: Array,
    columns: int,
    weights: tuple[f32, ...],
    steps: int,
    final_steps: int,
) -> Array:
    width = phi.shape[1]
    band = _first_band(inside, columns)
    runs = _runs(band)
    following = phi.copy()
    fields = np.zeros((4, phi.size), f32)
    mu, length, area, sharpness = weights
    for step in range(steps + final_steps):
        area = area if step < steps else f32(0)
        now = phi.reshape(-1)
        _gradients(now, fields, runs, u64(width))
        rates = (mu, length, area, sharpness)
        _advance(now, following.reshape(-1), edges.reshape(-1), fields, runs, u64(width), rates)
        phi, following = following, phi
        _mirror(phi, band, columns)
        if step % _STEPS_BETWEEN_CHECKS == 0 and _follow(phi, inside, band, runs, columns):
            runs = _runs(band)
    return phi


@_compiled
def _polynomial(coefficients: tuple[f32, ...], x: f32) -> f32:
    a, b, c, d, e, f, g, h = coefficients
    return ((((((a * x + b) * x + c) * x + d) * x + e) * x + f) * x + g) * x + h


@_compiled
def _gradients(phi: Array, fields: Array, runs: Array, row: u64) -> None:
    """The unit normal, and the double well's flux less that of plain diffusion."""
    normal_x, normal_y, flux_x, flux_y = fields[0], fields[1], fields[2], fields[3]
    one = u64(1)
    for run in range(len(runs)):
        for p in range(runs[run, 0], runs[run, 1]):
            dx = f32(0.5) * (phi[p + one] - phi[p - one])
            dy = f32(0.5) * (phi[p + row] - phi[p - row])
            square = dx * dx + dy * dy
            inverse = f32(1) / (np.sqrt(square) + f32(1e-10))
            well = _polynomial(_WELL, square) if square <= 1 else -inverse
            normal_x[p], normal_y[p] = dx * inverse, dy * inverse
            flux_x[p], flux_y[p] = dx * well, dy * well


@_compiled
def _advance(
    phi: Array,
    result: Array,
    g: Array,
    fields: Array,
    runs: Array,
    row: u64,
    rates: tuple[f32, ...],
) -> None:
    normal_x, normal_y, flux_x, flux_y = fields[0], fields[1], fields[2], fields[3]
    mu, length, area, sharpness = rates
    one = u64(1)
    for run in range(len(runs)):
        for p in range(runs[run, 0], runs[run, 1]):
            left, right, up, down = p - one, p + one, p - row, p + row
            laplacian = (phi[left] + phi[right]) + (phi[up] + phi[down]) - f32(4) * phi[p]
            flux = (flux_x[right] - flux_x[left]) + (flux_y[down] - flux_y[up])
            bend = (normal_x[right] - normal_x[left]) + (normal_y[down] - normal_y[up])
            pull = (g[right] - g[left]) * normal_x[p] + (g[down] - g[up]) * normal_y[p]
            force = length * f32(0.5) * (pull + g[p] * bend) + area * g[p]
            square = (phi[p] * sharpness) * (phi[p] * sharpness)
            dirac = _polynomial(_BUMP, square) if square < 1 else f32(0)
            result[p] = phi[p] + mu * (laplacian + f32(0.5) * flux) + dirac * force


@_compiled
def _mirror(phi: Array, band: Array, columns: int) -> None:
    """No flow through the slice's border."""
    height, end = len(phi), columns + _GHOST
    for y in range(height):
        if band[y, 0] or band[y, (end - _GHOST) // _CELL] or band[y, -1]:
            phi[y, 0], phi[y, 1] = phi[y, 3], phi[y, 2]
            phi[y, end], phi[y, end + 1] = phi[y, end - 1], phi[y, end - 2]
    for ghost, source in ((0, 3), (1, 2), (height - 1, height - 4), (height - 2, height - 3)):
        if band[source].any():
            for x in range(phi.shape[1]):
                phi[ghost, x] = phi[source, x]


@_compiled
def _first_band(inside: Array, columns: int) -> Array:
    band = np.zeros((len(inside), inside.shape[1] // _CELL), np.bool_)
    for y in range(_GHOST, len(inside) - _GHOST):
        for x in range(_GHOST, columns + _GHOST):
            if inside[y, x] != inside[y, x + 1] or inside[y, x] != inside[y + 1, x]:
                _widen(band, y, x)
    return band


@_compiled
def _follow(phi: Array, inside: Array, band: Array, runs: Array, columns: int) -> bool:
    """Widen the band round each pixel that has changed sides, and say whether it grew."""
    height, width = phi.shape
    now, before = phi.reshape(-1), inside.reshape(-1)
    grew = False
    for run in range(len(runs)):
        for p in range(runs[run, 0], runs[run, 1]):
            if (now[p] < 0) != before[p]:
                before[p] = now[p] < 0
                y, x = divmod(int(np.int64(p)), width)
                if _GHOST <= y < height - _GHOST and _GHOST <= x < columns + _GHOST:
                    grew |= _widen(band, y, x)
    return grew


@_compiled
def _widen(band: Array, y: int, x: int) -> bool:
    height, cells = band.shape
    grew = False
    for row in range(max(y - _REACH, 1), min(y + _REACH + 1, height - 1)):
        for cell in range(max(x - _REACH, 0) // _CELL, min((x + _REACH) // _CELL + 1, cells)):
            grew |= not band[row, cell]
            band[row, cell] = True
    return grew


@_compiled
def _runs(band: Array) -> Array:
    """The band as rows of (first, one past the last) in the flat plane."""
    cells = band.reshape(-1)
    return ((np.flatnonzero(cells[1:] != cells[:-1]) + 1) * _CELL).astype(u64).reshape(-1, 2)
