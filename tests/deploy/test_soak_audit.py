"""The soak's audit must be able to fail."""

import pytest

from benchmarks.soaks.audit import Place, Seen, audit


def seen(text):
    """``a@1-2`` is result a at that cursor, and ``@2-0`` a gap that ends at that one."""
    pairs = (word.split("@") for word in text.split())
    return [Seen(id or None, Place.of(cursor)) for id, cursor in pairs]


@pytest.mark.parametrize(
    ("answered", "feed", "breaches"),
    [
        ("a@1-1 b@1-2", "a@1-1 b@1-2", {}),
        ("a@1-1 b@1-2 c@2-1", "a@1-1 @2-0 c@2-1", {}),
        ("a@2-1", "a@1-1 @2-0 a@2-1", {}),
        ("a@1-1", "a@1-1 a@1-2", {"duplicates": 1}),
        ("a@1-1 b@1-2", "a@1-1", {"results missing": 1}),
        ("a@1-1 b@2-1 c@2-2", "a@1-1 @2-0 b@2-1", {"results missing": 1}),
        ("a@1-1 b@1-2 c@1-3", "a@1-1 c@1-3", {"unannounced gaps": 1, "results missing": 1}),
        ("a@1-1 b@2-1", "a@1-1 b@2-1", {"unannounced gaps": 1}),
    ],
)
def test_audit(answered, feed, breaches):
    assert audit(seen(answered), seen(feed)) == breaches
