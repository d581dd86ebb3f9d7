"""Turns a result into text. Nothing here knows of a model or of GitHub's API."""
