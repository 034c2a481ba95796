"""The fuzz target, kept working by a short seeded run that needs no atheris."""

from hypothesis import given, settings
from hypothesis import strategies as st

from tests.fuzz.decoders import decode, seeds

SEEDS = list(seeds())


def test_every_seed_decodes():
    assert all(decode(seed) is not None for seed in SEEDS)


@settings(derandomize=True, deadline=None, database=None, max_examples=500)
@given(st.sampled_from(SEEDS), st.integers(0, 200), st.integers(0, 4), st.binary(max_size=4))
def test_a_damaged_seed_decodes_or_is_refused(seed, at, removed, added):
    frames = decode(seed[:at] + added + seed[at + removed :])
    assert frames is None or frames.ndim == 2
