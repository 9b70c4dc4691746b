"""`thermalens report`: build the report again."""

from pathlib import Path
from typing import Annotated

from typer import Argument

ResultFolder = Annotated[Path, Argument(metavar="DIR", help="A result folder from `thermalens inspect`.")]


def report(folder: ResultFolder) -> None:
    """Build the report again from a result folder alone, with the review's decisions."""
    from thermalens.report.outputs import REPORT
    from thermalens.survey import publish

    publish(folder)
    print(folder / REPORT)
