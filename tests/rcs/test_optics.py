import numpy as np
import pytest
from scipy.special import j1

from seaspike import SeaspikeError, rcs
from seaspike.rcs.plates import BENCHMARK_SHAPES, benchmark_plate

WAVELENGTH = 299792458 / 24e9
K = 2 * np.pi / WAVELENGTH


def rectangle(width, height):
    return rcs.polygon(np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]) * (width / 2, height / 2))


def surface_dbsm(points, weights, range_m, angle, elevation, roll, wavelength):
    """The surface integral as it stands, with no contour in it."""
    a, e, turn = np.radians([angle, elevation, roll])
    foot = range_m * (np.sin(a) * np.cos(e) + 1j * np.sin(e)) * np.exp(1j * turn)
    h = range_m * np.cos(a) * np.cos(e)
    r = np.hypot(np.abs(points - foot), h)
    field = np.sum(weights * h / r**3 * np.exp(-4j * np.pi * r / wavelength))
    return 20 * np.log10(np.sqrt(4 * np.pi) / wavelength * range_m**2 * abs(field))


@pytest.mark.parametrize("seed", range(12))
def test_any_triangle_and_disc_match_the_surface_integral(seed):
    rng = np.random.default_rng(seed)
    nodes, weights = np.polynomial.legendre.leggauss(240)
    u, v, weight = (nodes[:, None] + 1) / 2, (nodes + 1) / 2, np.outer(weights, weights) / 4
    corners, radius = rng.uniform(-0.25, 0.25, (3, 2)), rng.uniform(0.02, 0.15)
    a, b, c = corners @ (1, 1j)
    triangle = (
        a + u * (b - a) + u * v * (c - b),
        weight * u * abs(((b - a).conjugate() * (c - b)).imag),
    )
    disc = 0.5 + radius * u * np.exp(2j * np.pi * v), weight * u * 2 * np.pi * radius**2
    view = rng.uniform((2, -50, -20, -180), (30, 50, 20, 180)) * (1, seed % 3 / 2, seed % 2, 1)
    frequency = rng.uniform(5e9, 30e9)
    expected = surface_dbsm(
        *map(np.hstack, zip(triangle, disc, strict=True)), *view, 299792458 / frequency
    )
    plate = rcs.polygon(corners) + rcs.disc(radius, (0.5, 0))
    found = rcs.plate_rcs_dbsm(
        plate, *view[:2], elevation_deg=view[2], roll_deg=view[3], frequency_hz=frequency
    )
    assert found == pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize("shape", ["rectangle", "disc"])
def test_far_field_closed_forms(shape):
    degrees = np.linspace(1e-9, 80, 700)
    x = K * 0.6 * np.sin(np.radians(degrees))
    plate, area, pattern, envelope = {
        "rectangle": (rectangle(0.6, 0.4), 0.24, np.sin(x) / x, 1 / (1 + x)),
        "disc": (rcs.disc(0.3), np.pi * 0.09, 2 * j1(x) / x, (1 + x) ** -1.5),
    }[shape]
    expected = 4 * np.pi * (area / WAVELENGTH * np.cos(np.radians(degrees)) * pattern) ** 2
    errors = rcs.plate_rcs_dbsm(plate, 1e6, degrees) - 10 * np.log10(expected)
    assert np.abs(errors[np.abs(pattern) > 0.02 * envelope]).max() < 0.01  # all but the nulls


def test_the_radar_may_be_over_a_corner_edge_on_or_behind():
    corner = rcs.polygon([(0, 0), (0.3, 0), (0.3, 0.3), (0, 0.3)])
    over, beside, edge_on, front, back = rcs.plate_rcs_dbsm(corner, 5, [0, 1e-6, 90, 10, 170])
    assert over == pytest.approx(beside, abs=1e-3)
    assert edge_on < -100
    assert front == pytest.approx(back)


def test_a_concave_polygon_is_the_sum_of_its_parts():
    whole = rcs.polygon([(0, 0), (0, 0.4), (0.2, 0.4), (0.2, 0.2), (0.4, 0.2), (0.4, 0)])
    parts = rectangle(0.4, 0.2).moved(0.2, 0.1) + rectangle(0.2, 0.2).moved(0.1, 0.3)
    whole, parts = (rcs.plate_rcs_dbsm(p, 8, [0, 3, 17], elevation_deg=2) for p in (whole, parts))
    np.testing.assert_allclose(whole, parts, atol=1e-3)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: rcs.polygon([(0, 0), (1, 1), (1, 0), (0, 2)]), "cross"),
        (lambda: rcs.polygon([(0, 0), (1, 1), (2, 2)]), "no area"),
        (lambda: rcs.polygon([(0, 0), (1, np.nan), (2, 2)]), "finite"),
        (lambda: rcs.disc(0), "radius"),
        (lambda: rcs.disc(0.1) + rectangle(1, 1), "overlap"),
        (lambda: rcs.plate_rcs_dbsm(rcs.disc(1), 1), "range_m must be from 1.12"),
        (lambda: rcs.plate_rcs_dbsm(rcs.disc(1), 10, np.nan), "finite"),
        (lambda: rcs.plate_rcs_dbsm(rcs.disc(1), 10, frequency_hz=0), "frequency_hz"),
        (lambda: rcs.plate_rcs_dbsm(rcs.disc(600), 1e4), "wavelengths"),
    ],
)
def test_bad_geometry_is_refused(call, cause):
    with pytest.raises(SeaspikeError, match=cause):
        call()


def test_reference_values(shared):
    rows = np.loadtxt(shared / "rcs_plates/reference_values.csv", delimiter=",", skiprows=1)
    assert len(rows) == 30
    for label, range_m, angle, area, roll, elevation, expected in rows:
        plate = benchmark_plate(BENCHMARK_SHAPES[int(label)], area)
        found = rcs.plate_rcs_dbsm(plate, range_m, angle, roll_deg=roll, elevation_deg=elevation)
        assert found == pytest.approx(expected, abs=0.01)


def test_main_lobe_of_a_measured_plate(shared):
    *_, angle, measured = np.loadtxt(next(shared.glob("austin_rcs/plate/*.H.txt"))).T
    top = measured > measured.max() - 6
    plate = rectangle(10.5 * 0.0254, 6 * 0.0254)
    found = rcs.plate_rcs_dbsm(plate, 1e4, angle[top], frequency_hz=7e9)
    assert top.sum() > 8
    np.testing.assert_allclose(found, measured[top], atol=0.5)
