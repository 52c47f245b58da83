"""Benchmarks, grouped by what they measure. Run one from the project's root, as `python -m bench.speed.ingest`."""
