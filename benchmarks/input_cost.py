"""What Claude's input costs on the regression commits, against a plain design with the same agents and models.

In the plain design each agent gets its own instructions, the whole changed files and every earlier reply, uncached.
"""

import argparse
import json
import subprocess
import tempfile
from pathlib import Path
from statistics import median

from benchmarks.rig import CASES, JURYBOT, clone_of, measure
from benchmarks.scripted import FirstLine
from jurybot.config import Policy
from jurybot.providers.models import ModelRef, ModelTable, price
from jurybot.providers.wire import Tokens
from jurybot.resources import AGENTS
from tests.servers.models import ModelServer

CHARS_PER_TOKEN = 4
"""As the loopback server counts."""


def costs(calls, whole_files):
    table, ours, plain = ModelTable(Policy()), 0, {}
    for call in (call for call in calls if call.api == "anthropic"):
        facts, usage = table.facts(ModelRef.parse(call.model)), call.usage
        ours += price(facts, Tokens(usage.input, 0, usage.cache_read, usage.cache_write))
        role = (AGENTS / f"{call.agent}.md").read_text().split("---\n", 2)[2]
        instructions = role + json.dumps([call.body["system"], call.body.get("tools"), call.schema])
        earlier = sum(other.usage.output for other in calls if other.ended <= call.started)
        plain[call.agent] = price(facts, Tokens((len(instructions) + whole_files) // CHARS_PER_TOKEN + earlier))
    return ours, sum(plain.values())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repos", type=Path, required=True, help="holds a clone of each repository, as owner+name")
    repos, pairs = parser.parse_args().repos, []
    for case in CASES:
        clone = clone_of(repos, case["repo"]).resolve()
        with ModelServer(FirstLine()) as models, tempfile.TemporaryDirectory() as folder:
            flags = ["--repo", clone, "--base", case["base"], "--head", case["head"], "--output-dir", folder]
            ran = measure([*JURYBOT, "review", *flags], folder, models.env)
        assert ran.code == 0, ran.err
        whole = subprocess.check_output(["git", "-C", clone, "diff", "-U100000", case["base"], case["head"]])
        pairs.append(costs(models.calls, len(whole)))
        print(f"{case['id']}: ${pairs[-1][0]:.3f} against ${pairs[-1][1]:.3f}", flush=True)
    ours, plain = map(sum, zip(*pairs, strict=True))
    print(f"In all ${ours:.2f} against ${plain:.2f}: {ours / plain:.0%}")
    print(f"Median over the commits: {median(a / b for a, b in pairs):.0%}")


if __name__ == "__main__":
    main()
