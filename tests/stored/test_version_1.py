"""What version 1 of each format wrote must always open. Never regenerate the files in `v1/`."""

import shutil
from pathlib import Path

from jurybot import Report
from jurybot.github.state import read_state
from tests.shop import BEFORE

V1 = Path(__file__).with_name("v1")


def test_a_report_and_a_trace(cli):
    report = Report.model_validate_json((V1 / "report.json").read_bytes())
    assert ([finding.place for finding in report.standing], report.verdict) == (["shop/cart.py:9"], "findings")
    assert "verifier: judge F1" in cli("trace", V1).out


def test_the_state_of_a_summary():
    state = read_state((V1 / "summary.md").read_text(), 1)
    assert ([finding.id for finding in state.memory.findings], state.posted) == (["F1"], ["F1"])


def test_the_finding_of_an_inline_comment(world):
    world.open().start_thread(world.github.viewer, (V1 / "inline.md").read_text(), "shop/cart.py", 9)
    (finding,) = world.review(keys=False).report["findings"]
    assert (finding["id"], finding["standing"]) == ("F1", "consensus")


def test_reference_pages(repo, cli):
    repo.commit(BEFORE)
    shutil.copytree(V1 / "pages", repo.path / "out")
    assert cli("docs", "shop/prices.py", "--out", "out", "--check").code == 0
