"""Tracks as GeoJSON (RFC 7946)."""

from collections.abc import Iterable, Mapping
from math import remainder
from typing import Any

from seaspike.records import as_data, track_records
from seaspike.tracking.track import Track


def feature(track: Track | Mapping[str, Any], stream: str | None = None) -> dict[str, Any]:
    """A Point whose properties are the track's JSON form, which may be given in its place.

    A track with no latitude has a null geometry, which is how GeoJSON says "unlocated".
    """
    properties = as_data(track_records([track])[0]) if isinstance(track, Track) else dict(track)
    if stream is not None:
        properties["stream"] = stream
    point = None
    if properties.get("latitude") is not None:
        longitude = remainder(properties["longitude"], 360)  # from -180 to 180, with no rounding
        point = {"type": "Point", "coordinates": [longitude, properties["latitude"]]}
    return {"type": "Feature", "id": properties["id"], "geometry": point, "properties": properties}


def feature_collection(
    tracks: Iterable[Track | Mapping[str, Any]], stream: str | None = None
) -> dict[str, Any]:
    return {"type": "FeatureCollection", "features": [feature(track, stream) for track in tracks]}
