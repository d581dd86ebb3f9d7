"""Coverage, time and memory as the change grows, and the time of `context` as the repository grows."""

import json
import re
from statistics import median

from benchmarks.rig import JURYBOT, measure, module, modules, scratch_world
from tests.shop import Panel


def large_change(files, *flags):
    with scratch_world(Panel(finds={})) as world:
        world.repo.change(modules(files), modules(files, edited=True))
        ran = measure([*JURYBOT, "review", "--format=json", *flags], world.repo.path, world.models.env)
        report = json.loads(ran.out)
        # Counted from what the servers received, and not from the report.
        seen = set()
        for call in world.models.calls:
            for path, text in re.findall(
                r"(?ms)^#+ (app/\S+\.py)(.*?)(?=^## |\Z)", call.text if call.step == "find" else ""
            ):
                seen.update((path, mark) for mark in re.findall(r"(?m)^ *(\d+ *[-+]) ?\|", text))
        changed = sum(file["added"] + file["removed"] for file in report["coverage"])
        print(
            f"{files:,} files, {changed:,} lines {' '.join(flags)}: {len(seen) / changed:.1%} reached a finder; "
            f"{ran.seconds:.1f} s, {ran.mib:.0f} MiB, ${report['usage']['cost_usd']:.2f}, {report['verdict']}"
        )
        for each in report["degradations"]:
            print(f"  {each['what']}: {each['effect']}")
        return ran.seconds


def context_seconds(files):
    with scratch_world(None) as world:
        edited = module(50, 10)
        world.repo.change(
            modules(files), {path: text.replace("+ limit * 0", "- limit") for path, text in edited.items()}
        )
        runs = [measure([*JURYBOT, "context", "--format=json"], world.repo.path) for _ in range(5)]
        assert all(json.loads(run.out)["shards"] for run in runs)
        return median(run.seconds for run in runs)


def main():
    small, large = large_change(300), large_change(3_000)
    print(f"Ten times the size took {large / small:.1f} times as long")
    few, many = context_seconds(100), context_seconds(2_500)
    print(f"`context`: {few:.2f} s among 100 files, {many:.2f} s among 2,500: {many / few:.1f}x")


if __name__ == "__main__":
    main()
