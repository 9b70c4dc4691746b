"""One script for each table in the docs. Run one with `python -m benchmarks.NAME`."""
