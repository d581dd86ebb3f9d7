"""Reviews real bug-introducing commits, with and without the cross-check, and says how often the bug is found.

It uses the keys in the environment and spends real money, up to --max-cost for each review. Agents read the tree of
the commit alone, so they cannot see its later fix. With --scripted it runs against loopback servers instead.
"""

import argparse
import contextlib
import os
import tempfile
from pathlib import Path
from statistics import mean

from benchmarks.rig import CASES, clone_of
from benchmarks.scripted import FirstLine
from jurybot import review
from tests.servers.models import ModelServer

POLICIES = {"with the cross-check": "advisors: [codex, gemini]", "Claude alone": "advisors: []"}


def is_hit(finding, bug_lines):
    return finding.side == "RIGHT" and any(
        finding.path == bug["path"] and finding.line <= bug["end"] and bug["start"] <= finding.end_line
        for bug in bug_lines
    )


def run_case(case, options, policy, env):
    with tempfile.TemporaryDirectory() as folder:
        config = Path(folder, "policy.yml")
        config.write_text(policy)
        range_ = {"base": case["base"], "head": case["head"]}
        clone = clone_of(options.repos, case["repo"])
        return review(clone, **range_, config=config, max_cost=options.max_cost, output_dir=folder, env=env)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repos", type=Path, required=True, help="holds a clone of each repository, as owner+name")
    parser.add_argument("--limit", type=int, help="review only the first so many commits")
    parser.add_argument("--max-cost", type=float, default=3)
    parser.add_argument("--scripted", action="store_true")
    options = parser.parse_args()
    with ModelServer(FirstLine()) if options.scripted else contextlib.nullcontext() as server:
        env = server.env if server else os.environ
        if not env.get("ANTHROPIC_API_KEY"):
            parser.error("set ANTHROPIC_API_KEY, OPENAI_API_KEY and GEMINI_API_KEY, or pass --scripted")
        for name, policy in POLICIES.items():
            rows = []
            for case in CASES[: options.limit]:
                report = run_case(case, options, policy, env)
                posted = [finding for finding in report.major if finding.stands]
                hits = sum(is_hit(finding, case["bug_lines"]) for finding in posted)
                rows.append((hits, len(posted), report.usage.cost_usd or 0, report.usage.seconds, report.degradations))
                print(f"  {case['id']}: {hits} of {len(posted)} on the bug, {report.status}", flush=True)
            hits, posted, costs, seconds, degraded = zip(*rows, strict=True)
            print(
                f"{name}: the bug found in {sum(map(bool, hits))} of {len(rows)} commits; {sum(hits)} of {sum(posted)} "
                f"posted findings on it; {mean(posted):.1f} findings, ${mean(costs):.2f} and {mean(seconds):.0f} s "
                f"each; {sum(map(bool, degraded))} degraded"
            )
    if options.scripted:
        print("The models were scripted, so these figures say nothing about review quality.")


if __name__ == "__main__":
    main()
