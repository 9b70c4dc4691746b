"""`python -m thermalens`, for where the command is not on the PATH."""

from thermalens.cli.app import main

main()
