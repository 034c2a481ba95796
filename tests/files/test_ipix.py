import numpy as np
import pytest
from scipy.io import netcdf_file

import seaspike


def write(path, adc, transmit=None, **converters):
    names = ["nsweep", "ntxpol", "nrange", "nadc"]
    if adc.ndim == 3:
        names.remove("ntxpol")
    with netcdf_file(path, "w") as file:
        for name, size in zip(names, adc.shape, strict=True):
            file.createDimension(name, size)
        file.createVariable("adc_data", adc.dtype.char, names)[:] = adc
        file.createVariable("range", "f", ["nrange"])[:] = 2574 + 15 * np.arange(adc.shape[-2])
        for name, index in converters.items():
            file.createVariable(f"adc_{name}", "i", ()).data[...] = index
        if transmit:
            file.TX_polarization = transmit
    return path


@pytest.fixture
def adc():
    return np.random.default_rng(0).integers(0, 256, (40, 2, 14, 4)).astype(np.uint8)


@pytest.mark.parametrize(
    ("channel", "sent", "i"), [("hh", 0, 0), ("HV", 0, 2), ("vv", 1, 0), ("vh", 1, 2)]
)
def test_dartmouth_bytes_are_unsigned(channel, sent, i, adc, tmp_path):
    path = write(tmp_path / "x.cdf", adc.view(np.int8), like_I=0, like_Q=1)
    expected = (adc[:, sent, :, i : i + 2] - 127.5) @ [1, 1j]
    np.testing.assert_array_equal(seaspike.read(path, channel=channel).iq, expected)


def test_the_file_names_its_converters(adc, tmp_path):
    path = write(tmp_path / "x.cdf", adc.astype("i2"), like_I=3, like_Q=1, cross_I=2, cross_Q=0)
    for channel, pair in (("hh", [3, 1]), ("hv", [2, 0])):
        expected = adc[:, 0][..., pair] @ [1, 1j]
        np.testing.assert_array_equal(seaspike.read(path, channel=channel).iq, expected)


def test_grimsby_has_signed_words_and_the_like_pair_last(adc, tmp_path):
    words = adc.astype("i2") - 400
    path = write(tmp_path / "x.cdf", words)
    with pytest.raises(seaspike.SettingError, match=r"channel.*40 x 14: hh \(ADC 2 and 3\), hv"):
        seaspike.read(path)
    expected = words[:, 1, :, 2:] @ [1, 1j]
    np.testing.assert_array_equal(seaspike.read(path, channel="vv").iq, expected)


def test_one_transmit_polarisation(adc, tmp_path):
    path = write(tmp_path / "x.cdf", adc[:, 0].view(np.int8), "V", like_I=0, like_Q=1)
    with pytest.raises(seaspike.SettingError, match=r": vv \(ADC 0 and 1\), vh \(ADC 2 and 3\)$"):
        seaspike.read(path, channel="hh")
    assert seaspike.read(path, channel="vv").iq.shape == (40, 14)


def test_results_carry_the_range_axis_unless_the_user_gives_one(sea, tmp_path, result_of):
    iq = 30 * sea((200, 28), {(50, 9): 30})
    write(tmp_path / "x.cdf", np.stack([iq.real, iq.imag], -1).round().astype("i2"))
    for flags, range_m in (([], 2709), (["--range-start-m=0"], 135)):
        plots = result_of("x.cdf", *flags)["plots"]
        assert max(plots, key=lambda plot: plot["peak_db"])["range_m"] == range_m
