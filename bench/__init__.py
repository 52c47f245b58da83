"""Benchmarks, run from the project's root as `python -m bench.NAME`."""
