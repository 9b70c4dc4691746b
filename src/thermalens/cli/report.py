"""`thermalens report`: build the report again."""

from thermalens.cli import options


def report(folder: options.ResultFolder) -> None:
    """Build the report again from a result folder alone, with the review's decisions."""
    from thermalens.report.outputs import REPORT
    from thermalens.survey import publish

    publish(folder)
    print(folder / REPORT)
