"""`thermalens report`: build the report again."""

from thermalens.cli import options


def report(
    folder: options.ResultFolder,
    title: options.Title = None,
    client: options.Client = None,
    asset: options.Asset = None,
    inspector: options.Inspector = None,
    weather: options.Weather = None,
    heating: options.Heating = None,
    logo: options.Logo = None,
    degrees: options.Degrees = None,
    video: options.Video = None,
) -> None:
    """Build the report again from a result folder alone, with the review's decisions."""
    given = options.given(locals())
    from thermalens.report.outputs import REPORT
    from thermalens.survey import publish

    publish(**given)
    print(folder / REPORT)
