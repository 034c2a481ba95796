"""Files as their owners saved them, against scipy and h5py."""

import zipfile

import h5py
import numpy as np
import pytest
from scipy.io import loadmat

import seaspike

ACCONEER = "sessions/session_0/group_0/entry_0/result/frame"


@pytest.mark.parametrize(
    ("name", "variable", "listed"),
    [
        ("19980205_185421_IPIX.mat", "sig", r"sig \(60000 x 28 complex\); R_KA \(8 x 8"),
        ("stap3001v1.mat", "cpi1", r"cpi1 \(6464 x 14 complex\); cpi2"),
        ("stap3001v1.mat", "cpi2", r"cpi2 \(6464 x 14 complex\)"),
    ],
)
def test_matlab_files_with_a_choice(name, variable, listed, measured):
    path = measured / "files" / name
    with pytest.raises(seaspike.SettingError, match=listed):
        seaspike.read(path)
    iq = seaspike.read(path, variable=variable).iq
    np.testing.assert_array_equal(iq, loadmat(path)[variable])


def test_the_only_complex_array_beside_a_larger_header(measured):
    path = measured / "files" / "20210106155330_01_staring_T2_range800.mat"
    np.testing.assert_array_equal(seaspike.read(path).iq, loadmat(path)["extracted_T2"].T)


def test_ipix_text(measured, tmp_path):
    with pytest.raises(seaspike.InputError, match="unzip"):
        seaspike.read(measured / "files" / "hi.zip")
    with zipfile.ZipFile(measured / "files" / "hi.zip") as archive:
        path = archive.extract("hi.dat", tmp_path)
    np.testing.assert_array_equal(seaspike.read(path).iq, [np.loadtxt(path) @ [1, 1j]])


def test_acconeer(measured):
    path = measured / "acconeer" / "corner-reflector.h5"
    with pytest.raises(seaspike.SettingError, match=rf"{ACCONEER} \(113 x 1 x 74 complex\)"):
        seaspike.read(path)
    with h5py.File(path) as file:
        stored = file[ACCONEER][:, 0]
    iq = seaspike.read(path, variable="frame").iq
    np.testing.assert_array_equal(iq, stored["real"] + 1j * stored["imag"])


def test_the_acconeer_reflector_is_the_strongest_plot(measured, result_of):
    plots = result_of(measured / "acconeer" / "corner-reflector.h5", "--variable=frame")["plots"]
    plot = max(plots, key=lambda plot: plot["peak_db"])
    assert 14 <= plot["cell"] <= 18
    assert plot["first_cell"] <= 15 < 17 <= plot["last_cell"]
    assert (plot["first_frame"], plot["last_frame"]) == (0, 112)
