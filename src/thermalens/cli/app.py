"""The `thermalens` command."""

import pkgutil
import sys
from importlib import import_module

import typer

import thermalens.cli
from thermalens.errors import ThermalensError, UsageError

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)


@app.callback()
def _root() -> None:
    """From a thermal camera's memory card to an inspection report."""


for _module in pkgutil.iter_modules(thermalens.cli.__path__):
    if _module.name != "app":
        _command = getattr(import_module(f"thermalens.cli.{_module.name}"), _module.name, None)
        if callable(_command):
            app.command()(_command)


def main() -> None:
    try:
        app()
    except ThermalensError as error:
        print(error, file=sys.stderr)
        sys.exit(2 if isinstance(error, UsageError) else 1)
