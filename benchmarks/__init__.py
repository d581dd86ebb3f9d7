"""Measurements. `docs/performance.md` says how to run each, and holds the figures."""
