"""Jurybot's own time, memory, rounds and GitHub requests, for a small pull request."""

import sys
from statistics import median

from benchmarks.rig import JURYBOT, measure, modules, scratch_world
from tests.servers import events
from tests.servers.answers import Slow
from tests.shop import AFTER, BEFORE, Panel

REPEATS = 7
DELAY = 2
SDKS = {"Claude alone": "anthropic, github", "all three": "anthropic, openai, google.genai, github"}


def review(script, files=2, **inputs):
    with scratch_world(script) as world:
        world.open(BEFORE | modules(files, 2), AFTER | modules(files, 2, edited=True))
        env = world.environment("pull_request", events.pull_request(world.pull), **inputs)
        ran = measure([*JURYBOT, "action"], world.workspace, env)
        job = world.job(ran.code, ran.out)
        assert job.outputs["status"] == "complete", ran.out + ran.err
        return ran, job


def rounds(calls):
    """The longest chain of calls in which each began after the one before had ended."""
    depths = []
    for call in sorted(calls, key=lambda call: call.started):
        depths.append((call, 1 + max((depth for other, depth in depths if other.ended <= call.started), default=0)))
    return max(depth for _, depth in depths)


def main():
    for name, sdks in SDKS.items():
        inputs = {} if "openai" in sdks else {"openai_api_key": "", "gemini_api_key": ""}
        pairs = [
            (review(Panel(), **inputs)[0], measure([sys.executable, "-I", "-c", f"import {sdks}"], "."))
            for _ in range(REPEATS)
        ]
        ours, bare = (median(pair[side].seconds for pair in pairs) for side in (0, 1))
        peak = max(pair[0].mib for pair in pairs)
        print(
            f"3 files, {name}: {ours:.2f} s against a bare import of {bare:.2f} s, {ours / bare:.2f}x; {peak:.0f} MiB"
        )
    for name, panel in (("with findings", Panel()), ("without", Panel(finds={}))):
        calls = review(lambda call, panel=panel: Slow(DELAY, panel(call)))[1].calls
        print(f"Rounds in series, {name}: {rounds(calls)} ({len(calls)} calls)")
    for files in (2, 99):
        print(f"GitHub API requests, {files + 1} files: {len(review(Panel(), files)[1].requests)}")


if __name__ == "__main__":
    main()
