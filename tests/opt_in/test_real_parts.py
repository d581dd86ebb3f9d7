"""Trials with real parts that are too slow or large for every run. See `docs/contributing.md`."""

import json
import os
from pathlib import Path

import pytest

from tests.command import jurybot
from tests.shop import BEFORE

LOCAL_MODEL = os.environ.get("TRIAL_LOCAL_MODEL")
PROGRAMS = os.environ.get("TRIAL_PROGRAMS")


@pytest.mark.skipif(not LOCAL_MODEL, reason="set TRIAL_LOCAL_MODEL to the address of an OpenAI-compatible server")
def test_a_review_by_a_real_local_model(repo, tmp_path):
    repo.change(BEFORE, {"shop/cart.py": BEFORE["shop/cart.py"].replace("    if not items:\n        return 0\n", "")})
    policy = {
        "providers": {"local": {"base_url": LOCAL_MODEL, "context_window": 8192, "tools": False, "external": False}},
        "tiers": {tier: ["local/model"] for tier in ("haiku", "sonnet", "opus")},
    }
    (tmp_path / "policy.yml").write_text(json.dumps(policy))
    ran = jurybot("review", "--config", tmp_path / "policy.yml", "--timeout", 2400, "--format", "json", cwd=repo.path)
    print(ran.err, ran.out)
    assert (ran.code, ran.json["vendors"], ran.json["coverage"][0]["state"]) == (0, ["local"], "reviewed")


@pytest.mark.skipif(not PROGRAMS, reason="set TRIAL_PROGRAMS to a folder that holds `codex`, `gemini` and `node`")
@pytest.mark.parametrize("name", ["codex", "gemini"])
def test_a_review_through_a_vendors_own_program(review, models, bare_path, tmp_path, name):
    settings = Path(os.environ["HOME"], ".gemini", "settings.json")
    settings.parent.mkdir()
    settings.write_text('{"security": {"auth": {"selectedType": "gemini-api-key"}}}')
    panel = models.script
    vote = {"votes": [{"id": "F1", "vote": "confirm", "reason": "Line 9."}]}
    # A program sends none of Jurybot's headers.
    models.script = lambda call: panel(call) if call.agent else vote if "F1" in call.text else {"findings": []}
    (tmp_path / "policy.yml").write_text(f"advisors: [{name}]\nproviders: {{{name}: {{transport: cli}}}}")
    env = {"PATH": f"{bare_path}{os.pathsep}{PROGRAMS}", "CODEX_API_KEY": models.env["OPENAI_API_KEY"]}
    report = review("--config", tmp_path / "policy.yml", env=env).json
    # Codex tries a WebSocket first.
    models.violations[:] = [each for each in models.violations if "GET /v1/responses" not in each]
    assert (report["degradations"], report["findings"][0]["standing"]) == ([], "consensus")
    assert len([call for call in models.calls if not call.agent]) == 2
