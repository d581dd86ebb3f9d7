"""Work on GitHub: the container's entry point, and what `--pr` shares with it."""
