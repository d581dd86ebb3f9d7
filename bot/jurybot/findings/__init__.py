"""Findings and reports, and the pure functions that ground, merge, tally and judge them."""
