"""Near-field physical optics for flat conducting plates.

Put the radar at range R and height h over the plate's plane, and measure (x, y) from the point
under it, with rho^2 = x^2 + y^2 and r^2 = h^2 + rho^2. At wavenumber k the RCS is |F|^2, where

    F = sqrt(4 pi) / lambda * R^2 * surface integral of (h / r^3) exp(-2jkr) dS.

The integrand depends on rho alone, so its radial integral can be done once and for all:

    F = sqrt(4 pi) / lambda * R^2 * h / (2jk) * contour integral of (G(h) - G(r)) dphi,
    G(r) = exp(-2jkr) (1 + j / (kr)) / r^2, to within 1.5 / (kr)^2,
    dphi = (x dy - y dx) / rho^2.

That takes hundreds of points where the surface takes tens of thousands.
"""

import math

import numpy as np
from numpy.typing import ArrayLike, NDArray

from seaspike.errors import LimitError, SettingError
from seaspike.kernels.compiling import inner_kernel, kernel
from seaspike.rcs.options import FREQUENCY_HZ
from seaspike.rcs.plates import Plate
from seaspike.results import LIGHT_MPS

Floats = NDArray[np.float64]

MAX_RANGE_M = 1e8
MAX_REACH_WAVELENGTHS = 20_000
CLEARANCE_WAVELENGTHS = 10  # keeps G within 0.04%

# A 16-point Gauss-Legendre panel integrates 28 radians of phase to better than 1e-7.
_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(16)
_PANEL_RADIANS = 28.0
_SINE = tuple((-1) ** n / math.factorial(2 * n + 1) for n in range(7))
_COSINE = tuple((-1) ** n / math.factorial(2 * n) for n in range(7))


def plate_rcs_dbsm(
    plate: Plate,
    range_m: ArrayLike,
    angle_deg: ArrayLike = 0.0,
    *,
    elevation_deg: ArrayLike = 0.0,
    roll_deg: ArrayLike = 0.0,
    frequency_hz: float = FREQUENCY_HZ,
) -> Floats:
    """The monostatic RCS of a plate. The ranges and angles broadcast against one another.

    For angle a and elevation e the radar is at R (sin a cos e, sin e, cos a cos e), then turned
    by the roll about the plate's normal, from x towards y. Physical optics has no polarisation
    and no edge diffraction: trust it for plates of several wavelengths, near broadside.
    """
    given = [np.asarray(v, np.float64) for v in (range_m, angle_deg, elevation_deg, roll_deg)]
    if not all(np.isfinite(v).all() for v in given):
        raise SettingError("ranges and angles must be finite numbers")
    check_geometry(plate, given[0], frequency_hz)
    radar = radar_position(*given)
    edges, discs = (np.ascontiguousarray(part[None]) for part in (plate.edges, plate.discs))
    field = fields(edges, discs, radar.reshape(1, -1, 3), wavenumber(frequency_hz))
    return 20 * np.log10(np.abs(field).reshape(radar.shape[:-1]) + 1e-30)


def wavenumber(frequency_hz: float) -> float:
    """In radians a metre."""
    return 2 * np.pi * frequency_hz / LIGHT_MPS


def check_geometry(plate: Plate, range_m: Floats, frequency_hz: float) -> None:
    """Refuse what the formula does not cover, or would take too long over."""
    if not 0 < frequency_hz < np.inf:
        raise SettingError(f"frequency_hz must be above zero, not {frequency_hz}")
    wavelength = LIGHT_MPS / frequency_hz
    if plate.reach_m > MAX_REACH_WAVELENGTHS * wavelength:
        raise LimitError(
            f"the plate reaches {plate.reach_m / wavelength:.0f} wavelengths from its origin; "
            f"the limit is {MAX_REACH_WAVELENGTHS}"
        )
    nearest = plate.reach_m + CLEARANCE_WAVELENGTHS * wavelength
    if ((range_m < nearest) | (range_m > MAX_RANGE_M)).any():
        raise SettingError(
            f"range_m must be from {nearest:.3g} ({CLEARANCE_WAVELENGTHS} wavelengths clear of "
            f"the plate at {frequency_hz:g} Hz) to {MAX_RANGE_M:g}"
        )


def radar_position(
    range_m: Floats, angle_deg: Floats, elevation_deg: Floats, roll_deg: Floats
) -> Floats:
    """(..., 3): the radar's x, y and height, in the plate's axes."""
    angle, elevation, roll = map(np.radians, (angle_deg, elevation_deg, roll_deg))
    across, up = range_m * np.cos(elevation) * np.sin(angle), range_m * np.sin(elevation)
    x, y = across * np.cos(roll) - up * np.sin(roll), across * np.sin(roll) + up * np.cos(roll)
    height = np.abs(range_m * np.cos(elevation) * np.cos(angle))  # both faces conduct
    return np.stack(np.broadcast_arrays(x, y, height), axis=-1)


@kernel
def fields(edges: Floats, discs: Floats, radar: Floats, k: float) -> NDArray[np.complex128]:
    """F exp(2jkR) as (plates, views), for edges and discs by plate and radar (plates, views, 3).

    Without the phase of the range, the field changes slowly with angle and can be interpolated.
    """
    out = np.empty(radar.shape[:2], np.complex128)
    for i in range(len(radar)):
        contour = _contour(edges[i], discs[i], radar[i], k)
        for j in range(radar.shape[1]):
            x, y, h = radar[i, j, 0], radar[i, j, 1], radar[i, j, 2]
            squared = x * x + y * y + h * h
            turn = np.exp(2j * k * (x * x + y * y) / (np.sqrt(squared) + h))
            out[i, j] = squared * h / (2j * np.sqrt(np.pi)) * turn * _integrate(contour, x, y, h, k)
    return out


@kernel
def _contour(edges: Floats, discs: Floats, radar: Floats, k: float) -> Floats:
    """(4, points): x, y, dx and dy of a quadrature rule that is fine enough for every view."""
    panels, points = np.ones(len(edges), np.intp), np.ones(len(discs), np.intp)
    for view in range(len(radar)):
        x, y, h = radar[view, 0], radar[view, 1], radar[view, 2]
        for e in range(len(edges)):
            dx, dy = edges[e, 2] - edges[e, 0], edges[e, 3] - edges[e, 1]
            for end in (0, 2):  # along a line, r changes fastest at one of the ends
                u, v = edges[e, end] - x, edges[e, end + 1] - y
                radians = 2 * k * abs(u * dx + v * dy) / np.sqrt(u * u + v * v + h * h)
                panels[e] = max(panels[e], int(radians / _PANEL_RADIANS) + 1)
        for d in range(len(discs)):
            # The trapezoid rule is exact up to the harmonic of its count, and the integrand's
            # harmonics are Bessel functions, which vanish just past the phase's greatest rate.
            offset, radius = np.sqrt((discs[d, 0] - x) ** 2 + (discs[d, 1] - y) ** 2), discs[d, 2]
            rate = 2 * k * radius * offset / np.sqrt((offset - radius) ** 2 + h * h)
            points[d] = max(points[d], int(rate + 6 * rate ** (1 / 3)) + 12)

    contour = np.empty((4, len(_NODES) * panels.sum() + points.sum()))
    at = 0
    for e in range(len(edges)):
        dx, dy = (edges[e, 2] - edges[e, 0]) / panels[e], (edges[e, 3] - edges[e, 1]) / panels[e]
        for panel in range(panels[e]):
            for node in range(len(_NODES)):
                along, weight = panel + (_NODES[node] + 1) / 2, _WEIGHTS[node] / 2
                contour[0, at], contour[1, at] = edges[e, 0] + along * dx, edges[e, 1] + along * dy
                contour[2, at], contour[3, at] = weight * dx, weight * dy
                at += 1
    for d in range(len(discs)):
        step = 2 * np.pi / points[d]
        spoke, turn = discs[d, 2] + 0j, np.exp(1j * step)
        for _ in range(points[d]):
            contour[0, at], contour[1, at] = discs[d, 0] + spoke.real, discs[d, 1] + spoke.imag
            contour[2, at], contour[3, at] = -step * spoke.imag, step * spoke.real
            spoke *= turn
            at += 1
    return contour


@inner_kernel
def _integrate(contour: Floats, x: float, y: float, h: float, k: float) -> complex:
    """The contour integral of (G(h) - G(r)) exp(2jkh) dphi."""
    # G(h) diverges at grazing incidence. The point under the radar is then off the plate, where
    # dphi sums to zero and any constant will do.
    floor = max(h, 1 / k)
    anchor_real, anchor_imag = 1 / floor**2, 1 / (k * floor**3)
    xs, ys, dxs, dys = contour[0], contour[1], contour[2], contour[3]
    real = imag = 0.0
    for i in range(len(xs)):
        u, v = xs[i] - x, ys[i] - y
        rho2 = u * u + v * v + 1e-18  # the integrand is finite at rho = 0
        r = np.sqrt(rho2 + h * h)
        inverse_r, dphi = 1 / r, (u * dys[i] - v * dxs[i]) / rho2
        cos, sin = _cos_sin(k / np.pi * (rho2 / (r + h)))
        lag = inverse_r * (1 / k)
        real += (anchor_real - (cos + lag * sin) * inverse_r * inverse_r) * dphi
        imag += (anchor_imag - (lag * cos - sin) * inverse_r * inverse_r) * dphi
    return complex(real, imag)


@inner_kernel
def _cos_sin(turns: float) -> tuple[float, float]:
    """Of 2 pi turns, to 1e-8, by Taylor series of the half angle: libm's calls do not vectorise."""
    half = np.pi * (turns - np.rint(turns))
    s = half * half
    s2, s4 = s * s, s * s * (s * s)
    a, b = _SINE, _COSINE  # in pairs, so that few operations wait on one another
    sin = a[0] + a[1] * s + s2 * (a[2] + a[3] * s) + s4 * (a[4] + a[5] * s + s2 * a[6])
    cos = b[0] + b[1] * s + s2 * (b[2] + b[3] * s) + s4 * (b[4] + b[5] * s + s2 * b[6])
    sin *= half
    return 1 - 2 * sin * sin, 2 * sin * cos
