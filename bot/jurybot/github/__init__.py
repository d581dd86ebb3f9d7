"""Reads and writes pull requests. Nothing here knows of a model."""
