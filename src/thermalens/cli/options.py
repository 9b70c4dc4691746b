"""Options that several commands share, so that each has one name and one help text."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

_READING = "Reading"

Out = Annotated[Path, Option("--out", "-o", help="Where to write.")]
ResultFolder = Annotated[Path, Argument(metavar="DIR", help="A result folder of `thermalens inspect`.")]
Json = Annotated[bool, Option("--json", help="Print the result as JSON, for programs.")]
Seed = Annotated[int, Option(min=0, help="The same seed gives the same result.")]
Device = Annotated[
    Literal["cpu", "cuda"] | None, Option(help="Where models run; cuda needs the train extra.")
]

Emissivity = Annotated[float | None, Option(help="Emissivity, up to 1.", rich_help_panel=_READING)]
Reflected = Annotated[float | None, Option(help="Reflected temperature, °C.", rich_help_panel=_READING)]
Air = Annotated[float | None, Option(help="Air temperature, °C.", rich_help_panel=_READING)]
Distance = Annotated[
    float | None, Option(help="Measured distance to the surface, m.", rich_help_panel=_READING)
]
Humidity = Annotated[float | None, Option(help="Relative humidity, per cent.", rich_help_panel=_READING)]
KelvinPerCount = Annotated[
    float | None, Option(help="The scale of a 16-bit TIFF, such as 0.04.", rich_help_panel=_READING)
]
Role = Annotated[
    Literal["thermal", "visible"] | None,
    Option(help="What a picture is, where its content leaves a doubt.", rich_help_panel=_READING),
]
Palette = Annotated[
    str | None, Option(help="The palette of a screen picture, such as black-hot.", rich_help_panel=_READING)
]
Range = Annotated[
    tuple[float, float] | None,
    Option("--range", metavar="MIN MAX", help="A screen picture's scale, °C.", rich_help_panel=_READING),
]
Crop = Annotated[
    tuple[int, int, int, int] | None,
    Option(metavar="X Y WIDTH HEIGHT", help="Use only this part of a thermogram.", rich_help_panel=_READING),
]
Every = Annotated[
    int | None,
    Option(min=1, metavar="N", help="Use every Nth frame of a recording.", rich_help_panel=_READING),
]
