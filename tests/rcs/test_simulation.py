import numpy as np
import pytest
from scipy.stats import ks_2samp, kstest

from seaspike import SeaspikeError, rcs
from seaspike.rcs.plates import benchmark_plate
from seaspike.rcs.simulation import benchmark_families, observe

SHAPES = """
[bar]
polygons = [[[-0.3, -0.1], [0.3, -0.1], [0.3, 0.1], [-0.3, 0.1]]]
scale = [0.9, 1.1]

["two discs"]
discs = [{ radius_m = 0.1, centre_m = [0, 0.2] }, { radius_m = 0.1 }]
"""


def series(family, targets=1, **conditions):
    rng = np.random.default_rng(3)
    return np.vstack([x for x, _ in observe(family, targets, rcs.Conditions(**conditions), rng)])


@pytest.mark.parametrize(("range_m", "angle", "waver"), [(10, 0.5, 1), (90, 19, 1), (2, 30, 5)])
def test_interpolated_observations_are_distributed_as_solved_ones(range_m, angle, waver):
    plate = benchmark_plate("triangle over square", 0.4)
    place = {"min_range_m": range_m, "max_range_m": range_m}
    place |= {"min_angle_deg": angle, "max_angle_deg": angle}
    observed = series(rcs.Family(plate, plate), observations=100_000, waver_deg=waver, **place)
    solved = rcs.plate_rcs_dbsm(plate, range_m, angle + waver * np.linspace(-1, 1, 4001))
    assert ks_2samp(observed[0], solved, method="asymp").statistic < 0.01


def test_members_are_the_benchmark_plate_of_a_uniform_area():
    edges, discs = benchmark_families()["triangle over disc"].draw(2000, np.random.default_rng(0))
    areas = np.pi * discs[:, 0, 2] ** 2
    assert kstest(areas, "uniform", (0.32, 0.08)).pvalue > 0.01
    np.testing.assert_allclose(edges[0], benchmark_plate("triangle over disc", areas[0]).edges)


def test_noise_and_offset_leave_the_same_observations_beneath():
    disc = benchmark_families()["disc"]
    clean = series(disc, 300)
    assert (series(disc, 300, noise_db=2) - clean).std(axis=1) == pytest.approx(2, abs=0.2)
    offsets = series(disc, 300, offset_db=2) - clean
    assert np.ptp(offsets, axis=1).max() < 1e-3
    assert 1.9 < np.abs(offsets).max() <= 2


def test_histograms_match_numpy_with_outsiders_in_the_end_bins():
    bins, values = rcs.Bins(-23, 8.5), np.random.default_rng(0).normal(-5, 20, (5, 400))
    expected = [np.histogram(row.clip(-23, 8.5), bins.edges_dbsm)[0] for row in values]
    np.testing.assert_array_equal(bins.histograms(values), expected)


def test_the_command_is_seeded_and_its_file_can_be_classified(cli, tmp_path):
    cli("rcs", "simulate", "-o", tmp_path / "a.npz", "--per-class", 20, "--seed", 5)
    written, again = dict(np.load(tmp_path / "a.npz")), rcs.simulate(20, seed=5)
    np.testing.assert_array_equal(written["counts"], again.counts)
    assert (written["counts"].sum(axis=1) == 1000).all()
    assert not np.array_equal(rcs.simulate(20, seed=6).counts, again.counts)
    found = rcs.classify_file(tmp_path / "a.npz")
    assert found.range_used
    assert np.mean(found.label == written["label"]) > 0.85


def test_users_shapes(cli, tmp_path):
    (tmp_path / "s.toml").write_text(SHAPES, "utf-8-sig")
    far = "--min-range-m", 1e4, "--max-range-m", 1e4, "--max-angle-deg", 0, "--waver-deg", 0
    words = "rcs", "simulate", "--shapes", tmp_path / "s.toml", "-o", tmp_path / "s.npz"
    cli(*words, "--per-class", 3, "--frequency-hz", 10e9, "--span-dbsm", -50, 50, *far)
    written = dict(np.load(tmp_path / "s.npz"))
    assert written["classes"].tolist() == ["bar", "two discs"]
    broadside = 10 * np.log10(4 * np.pi * (2 * np.pi * 0.01 / 0.0299792458) ** 2)
    assert (written["counts"][3:, int(broadside + 50)] == 1000).all()
    with pytest.raises(SeaspikeError, match="marked from -50 to 50"):
        rcs.classify_file(tmp_path / "s.npz")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no shape"),
        ("[a", "not TOML"),
        ("[a]", "shape 'a': it needs"),
        ("[a]\ncircles = []", "circles"),
        ("[a]\ndiscs = [{radius_m = 0.2}, {radius_m = 0.1}]", "shape 'a': two parts"),
        ("#" * 300_000, "limit"),
    ],
    ids=range(6),
)
def test_bad_shapes_files(cli, tmp_path, text, cause):
    (tmp_path / "s.toml").write_text(text)
    words = "rcs", "simulate", "--shapes", tmp_path / "s.toml", "-o", tmp_path / "s.npz"
    assert cause in cli(*words, code=1)


@pytest.mark.parametrize(
    ("conditions", "cause"),
    [({"min_range_m": 200}, "above max"), ({"waver_deg": 90}, "limit"), ({"noise": 1}, "unknown")],
)
def test_bad_conditions(conditions, cause):
    with pytest.raises(SeaspikeError, match=cause):
        rcs.simulate(1, rcs.Conditions(**conditions))
