"""What a scene holds: the part of it that ``video.py`` draws."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from seaspike.errors import SettingError
from seaspike.simulation.checks import require, require_finite, require_positive
from seaspike.simulation.radar import Radar
from seaspike.simulation.route import Route
from seaspike.simulation.sea import Sea
from seaspike.simulation.surroundings import Land, Rain
from seaspike.simulation.vessels import Vessel


@dataclass(frozen=True)
class SceneDescription:
    """The fields of a ``Scene``."""

    radar: Radar = field(default_factory=Radar)
    vessels: Sequence[Vessel] = ()
    land: Sequence[Land] = ()
    rain: Sequence[Rain] = ()
    sea: Sea = field(default_factory=lambda: Sea(shape=2, cnr_db=30, fade_cells=40))
    wind_from_deg: float = 240.0  # the sea is strongest that way, and its waves come from there
    wavelength_m: float = 70.0  # of those waves
    interference: float = 0.0  # the share of spokes that another radar streaks
    own: Route = field(default_factory=Route)
    seed: int = 0

    def __post_init__(self) -> None:
        require_finite(self, "wind_from_deg")
        require_positive(self, "wavelength_m")
        require(self, "from 0 to 1", lambda share: 0 <= share <= 1, "interference")
        require(self, "0 or more", lambda seed: seed >= 0, "seed")
        if self.own.east_m or self.own.north_m:
            raise SettingError("own must start at (0, 0): places are measured from there")
        if self.sea.cnr_db is None:
            raise SettingError("a scene's sea needs cnr_db, since its radar has noise")
        if self.sea.texture_frames or self.sea.speckle_frames or self.sea.doppler_width_hz:
            raise SettingError(
                "texture_frames, speckle_frames and doppler_width_hz are for a staring radar: "
                "in a scene, the beam sets how spokes are correlated"
            )
