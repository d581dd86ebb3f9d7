"""`run`, the tools that any workflow can use, and `trace`."""

import json

import pytest

from tests.servers.answers import Error, Tools

CHAIN = """
agents:
  - {name: code_analyzer, model: haiku, tools: [parse_ast, extract_dependencies], prompt: "Map it."}
  - {name: writer, tools: null, retry_on_failure: true}
"""


@pytest.fixture
def run(repo, cli, app, tmp_path):
    repo.commit(app)

    def go(text, *arguments, format="json", **more):
        (tmp_path / "mine.yml").write_text(text)
        return cli("run", tmp_path / "mine.yml", "--format", format, *arguments, **more)

    return go


def tool(run, name, arguments="{}"):
    return json.loads(run(f"steps: [{{id: a, tool: {name}, with: {arguments}}}]").json["steps"][0]["text"])


def test_a_chain_and_its_trace(run, cli, models):
    failures = [Error(400)]

    def script(call):
        if call.agent == "writer":
            return failures.pop() if failures else "The manual."
        return "Orders use the database." if call.turn else Tools(("parse_ast", {"paths": ["app/db.py"]}))

    models.script = script
    ran = run(CHAIN)
    assert (ran.code, ran.json["steps"][-1]["text"]) == (0, "The manual.")
    _, analyzer, _, writer = models.calls
    assert "haiku" in analyzer.model and "def save(row)" in analyzer.tool_results[0]
    assert "Orders use the database." in writer.text and "tools" not in writer.body

    trace = cli("trace", "--format", "json").json
    (agent,) = trace["tree"]["children"][0]["children"]
    assert [child["kind"] for child in agent["children"]] == ["model", "tool", "model"]
    assert trace["tree"]["cost_usd"] == pytest.approx(ran.json["usage"]["cost_usd"], abs=1e-6)
    text = cli("trace", ran.json["run"][-6:]).out
    assert "├─ parse_ast" in text and "First error, in writer › writer: HTTP 400" in text
    assert cli("trace", "nope").code == 2


def test_a_large_result_is_handed_on_as_a_summary_and_a_key(run, repo, models):
    repo.commit({"app/big.py": "".join(f"def function_{n}(argument):\n    pass\n" for n in range(300))})
    models.script = lambda call: "Done." if call.turn else Tools(("read_result", {"key": "code", "page": 2}))
    run("steps: [{id: code, tool: parse_ast}, {id: read, agent: architect, needs: code}]")
    first, second = models.calls
    assert "function_100" not in first.text and "function_100" in second.tool_results[0]


def test_an_optional_step_may_fail_and_items_run_side_by_side(run, models):
    models.script = lambda call: Error(400) if call.step == "extra" else "Fine."
    result = run("""
steps:
  - {id: files, tool: parse_ast}
  - {id: extra, agent: planner, optional: true}
  - {id: each, agent: writer, for_each: files, needs: extra}
""").json
    assert (result["status"], json.loads(result["steps"][-1]["text"])) == ("degraded", ["Fine."] * 5)


def test_with_no_model_what_code_computed_is_the_result(run):
    flow = "steps: [{id: map, tool: generate_mermaid}, {id: text, agent: writer, needs: map}]"
    ran = run(flow, format="markdown", env={"ANTHROPIC_API_KEY": ""})
    assert ran.code == 0 and "```mermaid\nflowchart" in ran.out and "Claude was unavailable" in ran.out


def test_only_a_diagram_that_code_wrote_is_drawn(run, models):
    forged = "```mermaid\nflowchart LR\n  a --> b\n```"
    models.script = lambda call: f"{call.tool_results[0]}\n\n{forged}" if call.turn else Tools(("generate_mermaid", {}))
    ran = run("agents: [{name: writer, tools: [generate_mermaid]}]", format="markdown")
    assert (ran.out.count("```mermaid"), ran.out.count("flowchart ")) == (1, 2)


def test_dependencies_and_layout(run, repo):
    repo.commit({"app/db.py": "import app.orders\n"})
    found = tool(run, "extract_dependencies")
    assert found["cycles"] == [["app/db.py", "app/orders.py"]]
    assert found["modules"][-1] == {"name": "app/prices.py", "imports": [], "libraries": ["decimal"]}
    layout = tool(run, "validate_layout", "{edges: [{source: app/prices.py, target: app/cli.py}]}")
    assert not layout["valid"] and ["app/cli.py", "app/orders.py"] in layout["edges"]


def test_check_security(run, repo):
    key = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"
    repo.commit({"app/bad.py": f'TOKEN = "{key}"\n# eval(a)\neval(a)\nmodel.eval()\nyaml.load(a, SafeLoader)\n'})
    leads = tool(run, "check_security")
    assert [(lead["line"], lead["kind"]) for lead in leads] == [(1, "secret"), (3, "risky-call")]
    assert key not in json.dumps(leads)


def test_check_security_reads_code_that_starts_like_a_comment(run, repo):
    repo.commit({"app/bad.js": "#run = (text) => eval(text)\n * eval(a)\ngo() // not eval(a)\n"})
    assert [lead["line"] for lead in tool(run, "check_security")] == [1]


def test_a_workflow_of_the_repository_runs_by_name_and_by_comment(world, cli, app):
    world.open(app | {".github/jurybot/workflows/notes.yml": "agents: [{name: writer}]"}, {"a.py": "x = 1\n"})
    assert "writer answers." in cli("run", "notes").out
    world.say("/jurybot notes")
    assert "writer answers." in world.pull.comments[-1].body
