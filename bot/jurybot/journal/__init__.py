"""A run's folder: its events, step results and artifacts."""
