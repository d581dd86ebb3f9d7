"""Which related code comes first. Each case sets two things side by side that differ in one way, and pins no weight."""

from functools import partial

import pytest

from jurybot.evidence import related
from jurybot.evidence.paragraphs import SplitFile
from jurybot.evidence.related import Focus, add_related


class Offers(list):
    """Stands for a page, and keeps the text of each paragraph that it is offered, with the reason."""

    def __init__(self, code, room, fits):
        self.code, self.room, self.fits = code, room, fits

    def add(self, path, start, end, why):
        self.append(("\n".join(self.code.lines(path)[start - 1 : end]), why))
        return self.fits

    def marks(self):
        """The numbers from 101 to 104, with which the cases mark their paragraphs, in the order offered."""
        return [mark for text, _ in self for mark in range(101, 105) if str(mark) in text]

    def why(self, mark):
        return next(why for text, why in self if str(mark) in text)


@pytest.fixture
def offers(codebase):
    """Searches files in which the changed lines are those that hold 999."""

    def search(files, room=20_000, fits=True):
        code = codebase(files)
        focuses = [Focus(path, {n for n, row in enumerate(code.lines(path), 1) if "999" in row}) for path in files]
        page = Offers(code, room, fits)
        add_related(page, focuses, code, partial(SplitFile, code), lambda: False)
        return page

    return search


def function(name, *body):
    return f"def {name}():\n" + "".join(f"    {line}\n" for line in body) + "\n"


def steps(count):
    """That many paragraphs of a long function, which hold no name."""
    return (["pass"] * 8 + [""]) * count


GAP = "".join(function(f"g{n}", "pass") for n in range(10, 70))
BILL = function("bill", "return 999")
CALLS = function("bill", "return levy() + duty() + 999")
LEVY, DUTY = function("levy", "return 101"), function("duty", "return 102")
PAY, SHIP = function("pay", "return bill(), 101"), function("ship", "return bill(), 102")
METHOD = "class Cart:\n    def total(self):\n        return {}\n"
USERS = function("ship", "return {}, 102") + function("pay", "return {}, 101")

BEFORE = {
    "the near end of a long function": {"a.py": function("bill", *steps(1), "102", *steps(6), "101", *steps(2), "999")},
    "the nearer neighbour": {"a.py": DUTY + GAP[: GAP.index("def g14")] + LEVY + BILL},
    "what is near any of the changes": {"a.py": DUTY + GAP + BILL + LEVY + GAP + function("last", "return 999")},
    "what is just above a later change": {
        "a.py": function("first", "999") + GAP[: GAP.index("def g14")] + DUTY + GAP + LEVY + BILL
    },
    "a neighbour in a function, against one outside": {"a.py": f"duty = 102\n{BILL}{LEVY}"},
    "a caller of changed source, against one of a changed test helper": {
        "a.py": BILL,
        "a_test.py": function("fake", "return 999") + GAP + function("ship", "return fake(), 102"),
        "b.py": PAY,
    },
    "a function that two changed files call": {
        "a.py": CALLS,
        "b.py": DUTY + LEVY,
        "c.py": function("audit", "return levy(999)"),
    },
    "what is called near the change": {
        "a.py": function("bill", "duty()", *steps(4), "levy()", *steps(1), "999"),
        "b.py": DUTY + LEVY,
    },
    "what the changed line itself calls": {"a.py": function("bill", "duty()", "levy(999)"), "b.py": DUTY + LEVY},
    "what source calls, against a test": {
        "tests/test_a.py": function("test_bill", "duty(999)"),
        "a.py": function("bill", "levy(999)"),
        "b.py": DUTY + LEVY,
    },
    "a caller in source, against one in a test": {"a.py": BILL, "a_test.py": SHIP, "b.py": PAY},
    "a caller in a file that names the changed one": {"cart.py": BILL, "b.py": SHIP, "c.py": f"import cart\n{PAY}"},
    "a caller of the changed method, against a user of its class": {
        "a.py": METHOD.format(999),
        "b.py": USERS.format("Cart()", "it.total()"),
    },
    "a user of a class whose heading changed": {
        "a.py": METHOD.format(999) + "class Till(at(999)):\n    pass\n",
        "b.py": USERS.format("Cart()", "Till()"),
    },
    "a caller of the changed function, against one of the function around it": {
        "a.py": function("outer", "def inner():", "    return 999"),
        "b.py": USERS.format("outer()", "inner()"),
    },
    "the only caller of one function, against the many of another": {
        "a.py": BILL + function("void_it", "return 999"),
        "b.py": SHIP + function("go", "return bill(), 0") * 6 + function("pay", "return void_it(), 101"),
    },
    "a caller of two changed functions": {
        "a.py": BILL + function("audit", "return 999"),
        "b.py": USERS.format("bill(), other()", "bill(), audit()") + function("go", "return audit()"),
    },
    "a caller that shares a word with the change": {
        "a.py": function("bill", "return coupon_code + 999"),
        "b.py": USERS.format("bill(basket_size)", "bill(coupon_size)"),
    },
    "a caller that shares the rarer word": {
        "a.py": function("bill", "return coupon_code + basket_code + 999"),
        "b.py": USERS.format("bill(basket_size)", "bill(coupon_size)") + function("go", "basket_top") * 9,
    },
    "a caller with fewer names": {"a.py": BILL, "b.py": USERS.format("bill(a1, a2, a3, a4, a5, a6)", "bill()")},
    "a caller that is more code than comment": {
        "a.py": BILL,
        "b.py": function("ship", *["#"] * 8, "return bill(), 102") + PAY,
    },
    "a caller in the file that shares more with the change": {
        "a.py": function("bill", "return aa + 999"),
        "b.py": SHIP,
        "c.py": function("pay", "return bill(one_more), 101") + GAP + function("go", "aa"),
    },
    "the lines nearer to a use": {
        "a.py": BILL,
        "b.py": function("pay", *steps(1), "102", *steps(2), "101", *steps(1), "return bill()"),
    },
    "a caller, against its own caller": {"a.py": BILL, "b.py": function("ship", "return pay(), 102") + PAY},
    "a callee, against its own callee": {
        "a.py": function("bill", "return levy(999)"),
        "b.py": DUTY + function("levy", "return duty(), 101"),
    },
    "a name with one definition, against one with several": {
        "a.py": CALLS,
        "b.py": DUTY + function("duty", "return 0") * 3 + LEVY,
    },
}


@pytest.mark.parametrize("files", BEFORE.values(), ids=BEFORE)
def test_what_comes_first(offers, files):
    assert offers(files).marks() == [101, 102]


def test_an_import_settles_which_definition_is_meant(offers):
    files = {"b.py": "class Tax:\n    def levy(self):\n        return 102\n" + LEVY}
    assert offers(files | {"a.py": CALLS}).marks() == [102, 101]
    assert offers(files | {"a.py": f"from b import levy\n\n{CALLS}"}).marks() == [101, 102]


def test_an_imported_definition_is_opened_though_its_name_is_everywhere(offers):
    files = {f"user_{n}.py": "levy\n" for n in range(600)} | {"y.py": DUTY, "z.py": LEVY}
    assert offers(files | {"a.py": CALLS}).marks() == [102]
    assert sorted(offers(files | {"a.py": f"from z import levy\n\n{CALLS}"}).marks()) == [101, 102]


def test_among_very_many_names_a_call_is_still_followed(offers):
    names = " + ".join(f"z{n}" for n in range(200, 500))
    change = "from b import levy\n\n" + function("bill", f"return {names} + levy(999)")
    files = {f"user_{n}.py": "levy\n" for n in range(600)} | {"a.py": change, "b.py": LEVY}
    assert offers(files).why(101) == "defines levy"


def test_a_called_function_is_offered_whole_and_a_class_only_by_its_top(offers):
    body = ["101", *steps(6), "102"]
    cart = function("bill", "return Cart(999)")
    assert sorted(offers({"a.py": cart, "b.py": function("Cart", *body)}).marks()) == [101, 102]
    assert offers({"a.py": cart, "b.py": function("Cart", *body).replace("def", "class")}).marks() == [101]


def test_a_changed_class_is_not_offered_as_if_it_were_a_function(offers):
    assert offers({"a.py": METHOD.format(999) + "    def other(self):\n        101\n"}).why(101) == "nearby lines"


def test_a_changed_function_that_calls_itself_is_not_offered_as_a_callee(offers):
    found = offers({"a.py": function("bill", *steps(1), "101", *steps(3), "bill(999)")})
    assert found.why(101) == "enclosing function bill"


def test_a_name_is_not_followed_into_another_language(offers):
    files = {"a.py": BILL, "b.rb": "def go\n  999\nend\n\n" + "x\n" * 400 + "def pay\n  bill(101)\nend\n"}
    assert offers(files).why(101) == "same file"


def test_each_paragraph_has_its_strongest_reason(offers):
    files = {"a.py": function("bill", "101", *steps(2), "999") + DUTY + GAP + function("far", "return 103")}
    found = offers(files | {"b.py": function("pay", *steps(1), "104", *steps(1), "return bill()", *steps(2))})
    reasons = ["enclosing function bill", "nearby lines", "same file", "uses bill, in pay"]
    assert [found.why(mark) for mark in range(101, 105)] == reasons


def test_an_override_is_said_to_define_the_name(offers):
    files = {"a.py": METHOD.format(999), "b.py": METHOD.format(101).replace("Cart", "Gift")}
    assert offers(files).why(101) == "defines Gift.total"


def test_a_changed_test_gets_less_beside_source_than_by_itself(offers):
    test = {"tests/test_a.py": function("test_bill", "999") + GAP + LEVY, "README.md": "999\n"}
    assert offers(test).marks() == [101]
    assert offers(test | {"a.py": BILL}).marks() == []


@pytest.mark.parametrize(
    "other",
    [{"README.md": "999\n\n102\n"}, {"a_test.py": BILL + DUTY + GAP * 2}, {"b.py": "def duty(): return 999, 102\n"}],
    ids=["prose", "a test", "a new file"],
)
def test_with_room_for_one_changed_file_it_is_the_edited_source(offers, other):
    assert offers(other | {"z.py": BILL + LEVY}, room=1_000).marks() == [101]


def test_a_page_with_hardly_any_room_is_not_searched_for(offers):
    assert offers({"a.py": BILL + LEVY}, room=100) == []


def test_the_search_gives_up_after_some_paragraphs_that_do_not_fit(offers):
    assert len(offers({"a.py": BILL + GAP})) > len(offers({"a.py": BILL + GAP}, fits=False)) == related._MISFITS


def test_with_room_for_few_other_files_the_closest_are_opened(offers):
    files = {f"{letter}.py": function("go", "return bill()") + GAP for letter in "uvwxyz"}
    assert offers(files | {"a.py": BILL, "b.py": PAY}, room=1_000).marks() == [101]
