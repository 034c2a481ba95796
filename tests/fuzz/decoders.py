"""Fuzzing the frame decoders, from a request's bytes to the array that the detector is given.

    pip install atheris
    python -m tests.fuzz.decoders -max_total_time=600

An input is a byte that picks the kind of body, a query string, a newline, and the body.
"""

import io
import sys
import tempfile
from pathlib import Path

import numpy as np

RAW, NPY, JSON = b"\0", b"\1", b"\2"


def decode(data):
    """The frames, or None if they were refused. Any other exception is a fault."""
    # Imported here, so that atheris can instrument them as they load.
    import orjson

    from seaspike import SeaspikeError
    from seaspike_app.web import bodies, parameters, problems
    from seaspike_workers.decoding import as_array
    from seaspike_workers.jobs import Batch, Job, Retention, Stamp, pack, unpack
    from seaspike_workers.resends import fingerprint

    kind, (query, _, body) = sum(data[:1]) % 3, data[1:].partition(b"\n")
    stated = {}
    try:
        given = parameters.split_query(query)
        stated = {name: given.pop(name) for name in Stamp._fields if name in given}
        asked = parameters.parse_frame_query(*given.items())
        if kind == JSON[0]:
            bodies.check_json(body)
            stated = bodies.read_json(body)
            samples, layout = bodies.take_iq(stated, asked)
            asked = asked.take_mask(stated)
        else:
            samples, layout = (bodies.read_raw, bodies.read_npy)[kind](body, asked)
        stamp = parameters.parse_stamp(stated)
        orjson.dumps(stamp.id)
        job, settings = Job("process", layout, stamp), asked.detecting.json
        packed = bytearray().join(pack(Batch(0, Retention(1, 1, 1, 1), settings, [job], [samples])))
        _, _, _, (job,), (samples,) = unpack(packed, settings)
        fingerprint(job, samples, settings)
        with np.errstate(all="ignore"):
            frames = as_array(samples, job.layout)
    except SeaspikeError as error:
        orjson.dumps(problems.describe(error, None, parameters.id_in(stated)))
        return None
    assert frames.ndim == 2
    assert layout.cells in (None, frames.shape[1])
    return frames


def seeds():
    """Inputs that decode, for the fuzzer to start from."""
    block = np.arange(1, 17).reshape(2, 8)
    for array in (block * 1j, np.asfortranarray(block, ">f4"), block.astype("u1")[0]):
        file = io.BytesIO()
        np.save(file, array)
        yield NPY + b"values=power&cells=8\n" + file.getvalue()
    for format in (b"cf32_le", b"ci16_be", b"cu8", b"rf64_le&values=amplitude"):
        stamp = b"&id=a&time=2027-01-02T09:30:24.12Z&azimuth_deg=3,4&latitude=5&pfa=1e-3&method=os"
        yield RAW + b"cells=8&format=" + format + stamp + b"\n" + bytes(range(64))
    for rows in (block.tolist(), (block[0] / 3).tolist()):
        yield JSON + f'\n{{"i": {rows}, "q": {rows}, "id": 7, "time": 1.5e9}}'.encode()


if __name__ == "__main__":
    import atheris

    from seaspike.pulses import formats

    with atheris.instrument_imports(include=["seaspike_app", "seaspike_workers"]):
        decode(next(seeds()))  # which imports the decoders

    header = sys.modules[np.lib.format.read_magic.__globals__["__name__"]]._read_array_header
    for function in (header, formats.layout.__wrapped__, formats.count_frames):
        atheris.instrument_func(function)
    with tempfile.TemporaryDirectory() as corpus:
        for number, seed in enumerate(seeds()):
            Path(corpus, str(number)).write_bytes(seed)
        atheris.Setup([*sys.argv, corpus], decode)
        atheris.Fuzz()
