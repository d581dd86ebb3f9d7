"""The evidence that finders get."""

import pytest

FILLER = "".join(f"\n{{comment}} filler {n}" for n in range(60)) + "\n"
# By extension: a file that defines the callee, and one whose marked line the change edits.
LANGUAGES = {
    "py": (
        "def lookup_rate(n):\n    return n * 77\n",
        "from rates import lookup_rate\n\ndef bill(n):\n    return CALL\n",
    ),
    "js": ("export function lookup_rate(n) {\n  return n * 77;\n}\n", "function bill(n) {\n  return CALL;\n}\n"),
    "ts": (
        "export function lookup_rate(n: number) {\n  return n * 77;\n}\n",
        "function bill(n: number) {\n  return CALL;\n}\n",
    ),
    "go": (
        "package a\nfunc lookup_rate(n int) int {\n\treturn n * 77\n}\n",
        "package a\nfunc bill(n int) int {\n\treturn CALL\n}\n",
    ),
    "java": (
        "class Rates {\n  int lookup_rate(int n) {\n    return n * 77;\n  }\n}\n",
        "class Bill extends Rates {\n  int bill(int n) {\n    return CALL;\n  }\n}\n",
    ),
    "rs": ("pub fn lookup_rate(n: i32) -> i32 {\n    n * 77\n}\n", "fn bill(n: i32) -> i32 {\n    CALL\n}\n"),
    "rb": ("def lookup_rate(n)\n  n * 77\nend\n", "def bill(n)\n  CALL\nend\n"),
    "c": ("int lookup_rate(int n) {\n  return n * 77;\n}\n", "int bill(int n) {\n  return CALL;\n}\n"),
    "cpp": ("int lookup_rate(int n) {\n  return n * 77;\n}\n", "int bill(int n) {\n  return CALL;\n}\n"),
    "cs": (
        "class Rates {\n  int lookup_rate(int n) {\n    return n * 77;\n  }\n}\n",
        "class Bill : Rates {\n  int bill(int n) {\n    return CALL;\n  }\n}\n",
    ),
    "php": (
        "<?php\nfunction lookup_rate($n) {\n  return $n * 77;\n}\n",
        "<?php\nfunction bill($n) {\n  return CALL;\n}\n",
    ),
    "kt": ("fun lookup_rate(n: Int): Int {\n  return n * 77\n}\n", "fun bill(n: Int): Int {\n  return CALL\n}\n"),
}


@pytest.mark.parametrize("extension", LANGUAGES)
def test_the_callee_is_shown_and_its_neighbours_are_not(repo, cli, models, extension):
    callee, caller = LANGUAGES[extension]
    filler = FILLER.format(comment="#" if extension in ("py", "rb") else "//")
    before = {f"rates.{extension}": callee + filler, f"bill.{extension}": caller.replace("CALL", "1")}
    repo.change(before, {f"bill.{extension}": caller.replace("CALL", "lookup_rate(2)")})
    (shard,) = cli("context", "--format", "json").json["shards"]
    assert "n * 77" in shard["text"] and "filler 50" not in shard["text"] and not models.calls
    line = callee[: callee.index("77")].count("\n") + 1
    assert any(
        s["path"] == f"rates.{extension}" and s["start"] <= line <= s["end"] and s["why"] for s in shard["spans"]
    )


def test_callers_and_tests_of_what_changed_are_shown(repo, cli):
    before = {
        "rates.py": "def lookup_rate(n):\n    return n\n",
        "bill.py": "from rates import lookup_rate\n\n\ndef bill():\n    return 10 / lookup_rate(1)\n",
        "tests/test_rates.py": "from rates import lookup_rate\n\n\ndef test_it():\n    assert lookup_rate(5) == 5\n",
        "other.py": "def unrelated():\n    return 0\n",
    }
    repo.change(before, {"rates.py": "def lookup_rate(n):\n    return n - 1\n"})
    (shard,) = cli("context", "--format", "json").json["shards"]
    assert {span["path"] for span in shard["spans"]} == {"rates.py", "bill.py", "tests/test_rates.py"}


def test_one_huge_file_is_split_and_every_shard_knows_the_whole(repo, cli):
    lines = [f"VALUE_{n} = 'some text {n}'" for n in range(8_000)]
    repo.change({"a.py": ""}, {"a.py": "\n".join(lines) + "\n", "small.py": "x = 1\n"})
    texts = [shard["text"] for shard in cli("context", "--format", "json").json["shards"]]
    assert len(texts) > 2 and all("small.py" in text for text in texts)
    shown = {line.partition("| ")[2] for text in texts for line in text.split("\n")}
    assert shown.issuperset(lines)
