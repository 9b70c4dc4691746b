"""The card that a model file carries: what the model finds, what it takes, and how it was made."""

from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, ValidationError, model_validator

from thermalens.errors import FileError, first_fault

CARD_KEY = "thermalens_card"
MAX_CLASSES = 64
COST_SIDE_PX = 192  # The size at which the honeycomb paper counts multiply-adds.

Input = Literal["thermal", "visible", "grey", "fused", "both"]
Task = Literal["defects", "surface"]
ClassName = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=80)]

# How many channels of a network's input come from the photo; the thermogram's follow them.
_PHOTO_CHANNELS = {"thermal": 0, "visible": 3, "grey": 1, "fused": 3, "both": 3}
_THERMAL_CHANNELS = {"thermal": 2, "both": 2}


class _Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)


class Network(_Frozen):
    """The arguments of `build_network` that the rest of the card does not give."""

    name: str = "compact"
    width: int | None = None


class Normalisation(_Frozen):
    """Photo channels enter as 0 to 1 and the graph standardises them; see `models.inputs` for the rest."""

    photo_mean: float = 0.449  # ImageNet's, averaged over the three colours.
    photo_deviation: float = Field(default=0.226, gt=0)
    thermal: Literal["level-and-contrast"] = "level-and-contrast"


class Card(_Frozen):
    """One class gives one map of probability. Several give a map each, the background's first."""

    format: Literal[1] = 1
    task: Task = "defects"
    classes: tuple[ClassName, ...] = Field(min_length=1, max_length=MAX_CLASSES)
    input: Input
    normalisation: Normalisation = Normalisation()
    long_side_px: int | None = Field(default=None, ge=32, le=16384)  # Larger pictures are reduced to this.
    square: bool = False  # Whether every picture is stretched to a square of that side instead.
    network: Network = Network()
    precision: Literal["float", "int8"] = "float"
    trained_on: str = ""
    seen: tuple[str, ...] = ()  # Fingerprints of those pictures, so that `evaluate` can leave them out.
    parameters: int | None = None
    multiply_adds: int | None = None  # For one picture, COST_SIDE_PX square.
    scores: dict[str, float] = {}

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.square and self.long_side_px is None:
            raise ValueError("a square input needs long_side_px")
        if len(set(self.classes)) < len(self.classes):
            raise ValueError("two classes have the same name")
        return self

    @property
    def kinds(self) -> tuple[str, ...]:
        """The classes without the background: label 1 is the first of these."""
        return self.classes[1:] or self.classes

    @property
    def photo_channels(self) -> int:
        return _PHOTO_CHANNELS[self.input]

    @property
    def channels(self) -> int:
        return self.photo_channels + _THERMAL_CHANNELS.get(self.input, 0)


def parse_card(text: str | None, path: Path) -> Card:
    """The card whose JSON `text` was found in the file at `path`."""
    if text is None:
        raise FileError(path, "has no thermalens card; make model files with `thermalens train` or `export`")
    try:
        return Card.model_validate_json(text)
    except ValidationError as error:
        if error.errors()[0]["loc"] == ("format",):
            raise FileError(path, "was made by a newer thermalens; upgrade to use it") from error
        raise FileError(path, f"has a damaged card, as {first_fault(error)}") from error
