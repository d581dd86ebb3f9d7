import pytest

from jurybot.code.imports import Origin
from jurybot.code.paths import by_module
from jurybot.code.resolver import MISSING, Guesser, Opaque, Resolver

SHOP = {
    "shop/__init__.py": "from .cart import *\nfrom .cart import Cart as Basket\nfrom requests import get\n",
    "shop/cart.py": "import lib\nclass Base:\n    def total(self): pass\n"
    "class Cart(Base):\n    def __init__(self): pass\n"
    "class Foreign(lib.Base): pass\ndef make() -> Cart: pass\n",
    "loop.py": "from loop import *\nfrom loop import again\n",
    "other.py": "def make(): pass\n",
    "user.py": "from shop import make\nmake()\nsome.total()\n",
}


def resolve(code, module, chain):
    return Resolver(code).resolve("user.py", Origin(module, tuple(chain.split())))


@pytest.mark.parametrize(
    ("chain", "name"),
    [("Basket", "Cart"), ("Cart ()", "Cart.__init__"), ("make () total", "Base.total"), ("cart make", "make")],
)
def test_it_follows_exports_calls_and_bases(codebase, chain, name):
    found = resolve(codebase(SHOP), "shop", chain)
    assert (found.path, found.full_name) == ("shop/cart.py", name)


@pytest.mark.parametrize(
    ("module", "chain", "answer"),
    [
        ("shop", "nothing", MISSING),
        ("shop", "Cart () nothing", MISSING),
        ("shop.gone", "name", MISSING),
        ("shop", "Foreign () anything", None),
        ("shop", "nothing more", None),
        ("requests", "get", None),
        ("loop", "other", None),
        ("shop", "get", Opaque("shop/__init__.py")),
    ],
)
def test_it_says_how_sure_it_is(codebase, module, chain, answer):
    assert resolve(codebase(SHOP), module, chain) == answer


def meanings(code, name, qualifier):
    guesser = Guesser(code)
    candidates = [each for path in code.sources for each in code.file(path).definitions if each.name == name]
    certain = guesser.imported_definition("user.py", name, {qualifier})
    return {each.path: odds for each, odds in guesser.meanings("user.py", name, candidates, certain)}


def test_only_a_certain_meaning_has_odds_of_one(codebase):
    assert meanings(codebase(SHOP), "make", "") == {"shop/cart.py": 1}
    assert 0 < meanings(codebase(SHOP), "total", "some")["shop/cart.py"] < 1


def test_a_guess_prefers_the_same_file_then_one_that_it_names_and_a_test_last(codebase):
    paths = ["user.py", "a/line_item.py", "neighbour.py", "a/stranger.py", "a/test_it.py"]
    files = dict.fromkeys(paths, "class Any:\n    def total(self): pass\n")
    files["user.py"] += "LineItem().total()\n"
    files["b/inner.py"] = "def outer():\n    def total(): pass\n"
    odds = list(map((found := meanings(codebase(files), "total", "?")).pop, paths))
    assert odds == sorted(set(odds), reverse=True) and sum(odds) < 1 and not found


def test_files_that_share_rarer_names_are_closer_kin(codebase):
    files = {f"lib/plain_{n}.py": "usual" for n in range(9)} | {"lib/a.py": "odd", "lib/test_a.py": "odd", "b.py": "no"}
    kin = Guesser(codebase(files | {"user.py": ""})).kinship({("user.py", "usual"): 1, ("user.py", "odd"): 1})
    assert kin["lib/a.py"] > kin["lib/plain_0.py"] > kin["lib/test_a.py"] and "b.py" not in kin


IMPORTS = {
    "go": {"go.mod": "module x.test/m\n", "a/a.go": 'package a\nimport "x.test/m/b"\n', "b/b.go": "package b\n"},
    "ts": {"a.ts": "import {b} from './b.js'\n// import './c'\n", "b.ts": "export const b = 1\n", "c.ts": "let c\n"},
    "rust": {"src/lib.rs": "use crate::b::B;\n", "src/b.rs": "pub struct B;\n"},
    "java": {"a/A.java": "package a;\nimport b.B;\nclass A {}\n", "b/B.java": "package b;\npublic class B {}\n"},
    "ruby": {"a.rb": "require_relative 'b'\n", "b.rb": "class B; end\n"},
    "c": {"a.c": '#include "b.h"\n#include <stdio.h>\n', "b.h": "int b(void);\n"},
}


@pytest.mark.parametrize("files", IMPORTS.values(), ids=IMPORTS)
def test_edges_come_from_parsed_imports(codebase, files):
    code = codebase(files)
    ((_, target),) = code.graph(by_module(code.sources)).edges
    assert target.removeprefix("src/").startswith("b")
