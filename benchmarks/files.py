"""Each reader beside the plain library call, start-up, features, and with --long 4 GB of samples.

python -m benchmarks.files [--long]
"""

import argparse
import os
import subprocess
import sys
import tempfile
import timeit
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import h5py
import hdf5storage
import numpy as np
import sigmf
from numpy.typing import NDArray
from scipy.io import loadmat, netcdf_file, savemat, wavfile

import seaspike

SEASPIKE = str(Path(sys.executable).with_name("seaspike"))
CELLS = 4096

# A child's peak memory starts at its parent's, so the parent is a bare interpreter.
MEASURE = """
import resource, subprocess, sys, time
started = time.perf_counter()
subprocess.run(sys.argv[1:], capture_output=True, check=True)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(time.perf_counter() - started, used.ru_utime + used.ru_stime, used.ru_maxrss)
"""

# A format, its file, the options that read it, and how a user would get the same array without us.
Case = tuple[str, Path, dict[str, Any], Callable[[], object]]


def binary_cases(folder: Path, iq: NDArray[np.complex64]) -> Iterator[Case]:
    """Write the frames in each binary format."""
    words = (iq.view(np.float32) * 100).astype("<i2").reshape(*iq.shape, 2)
    npy, npz, mat, h5, cdf = (folder / f"x.{end}" for end in ("npy", "npz", "mat", "h5", "cdf"))
    mat73, raw, meta = folder / "v73.mat", folder / "x.sigmf-data", folder / "x.sigmf-meta"

    def joined(parts: NDArray[Any]) -> NDArray[Any]:
        return parts["real"] + 1j * parts["imag"]

    def from_hdf5(path: Path) -> NDArray[Any]:
        with h5py.File(path) as file:
            return joined(file["iq"][()])

    def from_raw() -> NDArray[Any]:
        return np.fromfile(raw, "<i2").astype(np.float32).view(np.complex64).reshape(-1, CELLS)

    def from_ipix() -> NDArray[Any]:
        with netcdf_file(cdf, mmap=False) as file:
            adc = file.variables["adc_data"].data
        return adc[..., 0] + 1j * adc[..., 1]

    np.save(npy, iq)
    yield ".npy", npy, {}, partial(np.load, npy)
    np.savez(npz, iq=iq)
    yield ".npz", npz, {}, lambda: np.load(npz)["iq"]
    savemat(mat, {"iq": iq})
    yield "MATLAB v5", mat, {}, lambda: loadmat(mat)["iq"].copy()
    hdf5storage.savemat(str(mat73), {"iq": iq}, truncate_existing=True)
    yield "MATLAB v7.3", mat73, {}, lambda: from_hdf5(mat73).T.copy()
    with h5py.File(h5, "w") as file:
        file["iq"] = words.view([("real", "<i2"), ("imag", "<i2")])[..., 0]
    yield "HDF5, compound int16", h5, {}, partial(from_hdf5, h5)
    words.tofile(raw)
    yield "raw ci16_le", raw, {"format": "ci16_le", "cells": CELLS}, from_raw
    recording = sigmf.SigMFFile(data_file=raw, global_info={"core:datatype": "ci16_le"})
    recording.tofile(meta, overwrite=True)
    opened = partial(sigmf.fromfile, meta, skip_checksum=True)
    yield "SigMF ci16_le", meta, {"cells": CELLS}, lambda: opened().read_samples()
    meta.unlink()
    wavfile.write(wav := folder / "x.wav", 48000, words.reshape(-1, 2))
    yield "WAV", wav, {"cells": CELLS}, lambda: wavfile.read(wav)[1].astype("f4").view("c8")
    with netcdf_file(cdf, "w") as file:
        for name, size in zip(("nsweep", "nrange", "nadc"), words.shape, strict=True):
            file.createDimension(name, size)
        file.createVariable("adc_data", "h", ("nsweep", "nrange", "nadc"))[:] = words
    yield "IPIX netCDF", cdf, {}, from_ipix


def text_cases(folder: Path, iq: NDArray[np.complex64]) -> Iterator[Case]:
    """Write the samples as a plain CSV file, with decimal commas, and beside a timestamp."""
    path = folder / "x.csv"
    np.savetxt(path, iq.view(np.float32).reshape(-1, 2), "%.6f", ",")
    plain = path.read_text()

    def load(**how: Any) -> NDArray[Any]:
        return np.loadtxt(path, skiprows=1, **how).view(complex)

    path.write_text("I,Q\n" + plain)
    yield "CSV", path, {}, partial(load, delimiter=",")
    path.write_text("I;Q\n" + plain.replace(",", ";").replace(".", ","))
    commas = partial(load, delimiter=";", converters=lambda text: text.replace(",", "."))
    yield "CSV, decimal commas", path, {}, commas
    path.write_text("at,I,Q\n" + "".join(f"09:30:24.120,{row}\n" for row in plain.split()))
    yield "CSV, text column", path, {}, partial(load, delimiter=",", usecols=(1, 2))


def best_ms(call: Callable[[], object]) -> float:
    """The best of five."""
    return 1e3 * min(timeit.repeat(call, number=1, repeat=5))


def readers(folder: Path) -> None:
    """``read(path).iq`` against the format's own library, from the page cache, both in C order."""
    print("| Format | Cells | seaspike, ms | Library call, ms | Speed-up |")
    print("| --- " * 5 + "|")
    sizes = (binary_cases, 4), (binary_cases, 1024), (text_cases, 1), (text_cases, 64)
    for cases, frames in sizes:
        iq = seaspike.Sea().frames(frames, CELLS, seed=0)
        for name, path, options, plain in cases(folder, iq):
            ours = best_ms(lambda: seaspike.read(path, **options).iq)  # noqa: B023
            theirs = best_ms(plain)
            print(f"| {name} | {iq.size:,} | {ours:.2f} | {theirs:.2f} | {theirs / ours:.2f} |")


def run(*arguments: object) -> tuple[float, float, float]:
    """Seconds, CPU seconds and peak megabytes of one command."""
    command = [sys.executable, "-c", MEASURE, SEASPIKE, *map(str, arguments)]
    seconds, cpu, peak_kib = subprocess.check_output(command, text=True).split()
    return float(seconds), float(cpu), int(peak_kib) * 1024 / 1e6


def start_up(folder: Path) -> None:
    """Whole commands on small files: the best of five, so with the kernels cached."""
    print("\n| Command | Seconds | CPU seconds |\n" + "| --- " * 3 + "|")

    def report(name: str, *arguments: object) -> None:
        seconds, cpu, _ = min(run(*arguments) for _ in range(5))
        print(f"| {name} | {seconds:.2f} | {cpu:.2f} |")

    report("`seaspike --help`", "--help")
    iq = seaspike.Sea().frames(4, CELLS, [seaspike.Target(800, 30)], seed=0)
    for cases in (binary_cases, text_cases):
        for name, path, options, _ in cases(folder, iq):
            if name in (".npy", "MATLAB v5", "HDF5, compound int16", "SigMF ci16_le", "CSV"):
                flags = [f"--{option}={value}" for option, value in options.items()]
                report(f"`seaspike detect`, {name}", "detect", path, *flags)


def features(folder: Path) -> None:
    """Whole commands, on a short and a long input: the better of two runs."""
    print(
        "\n| `seaspike detect` | Cells | Seconds | CPU seconds | Peak MB |\n" + "| --- " * 5 + "|"
    )
    scene = seaspike.harbour(seed=0)
    harbour = [f"--{name.replace('_', '-')}={value}" for name, value in scene.settings.items()]
    video = np.stack([scene.scan(scan).samples for scan in range(8)])
    iq = seaspike.Sea().frames(512, CELLS, [seaspike.Target(800, 30)], seed=0)
    doppler = "--pulses=64", "--integration=doppler"
    cases = {
        "power of 16 pulses": (iq, "--pulses=16"),
        "Doppler": (iq, *doppler),
        "Doppler, `--plot`": (iq, *doppler, f"--plot={folder}/x.png"),
        "video": (video, *harbour),
        "video, `--save-detections`": (video, *harbour, f"--save-detections={folder}/d.csv"),
        "video to tracks": (video, *harbour, "--track", f"--save-tracks={folder}/t.geojson"),
        "video to tracks, `--plot`": (video, *harbour, "--track", f"--plot={folder}/x.png"),
    }
    for name, (samples, *flags) in cases.items():
        for held in samples[: len(samples) // 4], np.concatenate([samples] * 16):
            np.save(path := folder / "x.npy", held)
            seconds, cpu, peak = min(run("detect", path, "--force", *flags) for _ in range(2))
            print(f"| {name} | {held.size:,} | {seconds:.2f} | {cpu:.2f} | {peak:.0f} |")


def long_recordings(folder: Path) -> None:
    """A raw recording of 400 MB, then of 4 GB: the same simulated 40 MB over and over."""
    print("| Recording | Seconds | CPU seconds | Peak MB | Time ratio |\n" + "| --- " * 5 + "|")
    path, times = folder / "long.cf32", []
    run("simulate", block := folder / "block.cf32", "--frames=1221", f"--cells={CELLS}")
    detect = partial(run, "detect", "--format=cf32_le", f"--cells={CELLS}")
    detect(block)
    for blocks in (10, 90):
        with path.open("ab") as stream:
            stream.writelines([block.read_bytes()] * blocks)
            os.fsync(stream.fileno())
        seconds, cpu, peak = detect(path)
        times.append(seconds)
        size = f"{path.stat().st_size / 1e6:,.0f} MB"
        print(f"| {size} | {seconds:.1f} | {cpu:.1f} | {peak:.0f} | {seconds / times[0]:.1f} |")
    os.truncate(path, 100 * 8 * 10**6)
    seconds, cpu, peak = run("detect", "--format=cf32_le", "--cells=1000000", path)
    print(f"| 800 MB, in frames of a million cells | {seconds:.1f} | {cpu:.1f} | {peak:.0f} | |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--long", action="store_true", help="needs 4 GB of temporary disk space")
    long = parser.parse_args().long
    with tempfile.TemporaryDirectory() as folder:
        for part in [long_recordings] if long else [readers, start_up, features]:
            part(Path(folder))


if __name__ == "__main__":
    main()
