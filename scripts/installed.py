"""Checks that an installed Jurybot, far from its source, reviews a change: `python -m scripts.installed PROGRAM`."""

import sys

from benchmarks.rig import measure, scratch_world
from tests.shop import AFTER, BEFORE, Panel

if __name__ == "__main__":
    with scratch_world(Panel()) as world:
        world.repo.change(BEFORE, AFTER)
        reviewed = measure([sys.argv[1], "review", "--fail-on", "high"], world.repo.path, world.models.env)
        started = measure([sys.argv[1], "init"], world.repo.path)
    if (reviewed.code, started.code) != (1, 0) or "An empty cart divides by zero" not in reviewed.out:
        sys.exit(f"The installed program failed:\n{reviewed.out}{reviewed.err}{started.err}")
    print("The installed program reviewed a change.")
