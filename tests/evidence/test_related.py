"""Which related code is chosen, and how much of it is shown."""

import pytest

from jurybot.evidence import builder
from jurybot.evidence.builder import ContextBuilder, Place, Span, related_allowance


def others(name, count=150):
    return "".join(f"def {name}_{n}():\n    return '{name} {n}'\n\n\n" for n in range(count))


STEPS = "    pass\n" * 30
BILL = (
    f"from rates import lookup_rate\n\nTAX_RATE = 'constant'\n\n\n{others('above')}"
    f"def bill(order):\n    order.check('top of the function')\n{STEPS}    return EDIT\n\n\n{others('between')}"
    f"def invoice(order):\n    return bill(order), 'caller'\n\n\n{others('below')}"
    f"def refund(order):\n    return order.net_amount, 'other reader'\n\n\n{others('further')}"
    "def round_cents(n):\n    return n, 'callee'\n"
)
FILES = {
    "bill.py": BILL.replace("EDIT", "0"),
    "rates.py": f"{others('rate')}def lookup_rate(n):\n    return n, 'foreign callee'\n",
    "shop.py": f"from bill import bill\n\n\n{others('shop')}"
    "def checkout(order):\n    return bill(order), 'foreign caller'\n",
    "stranger.py": others("stranger"),
}
EDITED = {"bill.py": BILL.replace("EDIT", "round_cents(order.net_amount * TAX_RATE * lookup_rate(1))")}
RELATED = ["top of the function", "constant", "callee", "caller", "other reader", "foreign callee", "foreign caller"]


@pytest.fixture
def source(source_of):
    return source_of(FILES, EDITED)


def shown(shard):
    return [mark for mark in RELATED if f"'{mark}'" in shard.text]


def test_the_function_what_it_uses_and_who_uses_it_are_shown_however_far(source):
    (shard,) = ContextBuilder(source).shards(source.change.files)
    assert shown(shard) == RELATED
    assert "stranger" not in shard.text and "'rate 75'" not in shard.text and "'further 75'" not in shard.text
    assert "(defines lookup_rate)" in shard.text and "uses bill, in checkout" in shard.text


def test_spans_are_exactly_the_head_lines_shown(source):
    (shard,) = ContextBuilder(source).shards(source.change.files)
    rows = [line.partition("| ")[2] for line in shard.text.split("\n") if line[5:8] in (" | ", "+| ")]
    assert rows == [line for span in shard.spans for line in source.head.lines(span.path)[span.start - 1 : span.end]]


def test_a_larger_shard_holds_no_more_related_code(source):
    (small,), (large,) = (ContextBuilder(source).shards(source.change.files, size) for size in (24_000, 120_000))
    assert small == large and len(large.text.partition("\n## ")[2]) < len(BILL) / 2


def test_the_function_comes_first_when_room_is_short(source):
    (shard,) = ContextBuilder(source).shards(source.change.files, 650)
    assert "top of the function" in shard.text and "'between 20'" not in shard.text and len(shard.text) <= 1_950


def test_names_on_removed_lines_count(source_of):
    source = source_of(FILES | EDITED, {"bill.py": FILES["bill.py"]})
    assert shown(*ContextBuilder(source).shards(source.change.files)) == RELATED


def test_what_still_uses_a_removed_import_is_shown(source_of):
    code = f"import os\n\n\n{others('a', 400)}def save():\n    return shutil, 'wanted'\n\n\n{others('b', 400)}"
    source = source_of({"disk.py": f"import shutil\n{code}"}, {"disk.py": code})
    assert "'wanted'" in ContextBuilder(source).shards(source.change.files)[0].text


def test_a_file_that_is_not_parsed_gets_only_the_lines_nearby(source_of):
    rows = "".join(f"key_{n}: {n}\n" for n in range(9_000))
    source = source_of({"a.yml": rows}, {"a.yml": rows.replace("key_500:", "other:")})
    (span,) = ContextBuilder(source).shards(source.change.files)[0].spans
    assert 400 < span.start < 480 and 520 < span.end < 600


@pytest.mark.parametrize(
    ("edit", "other"),
    [
        pytest.param("0", "class Gift(Cart):\n    def total_price(self):\n        return 'wanted'\n", id="override"),
        pytest.param("dict(gift_wrap=1)", "def pack(options):\n    return options.gift_wrap, 'wanted'\n", id="key"),
        pytest.param(
            "lookup_rate()",
            f"def lookup_rate():\n    return read_table()\n\n\n{others('gap')}def read_table():\n    return 'wanted'\n",
            id="callee of a callee",
        ),
        pytest.param(
            "0",
            "def pay(cart):\n    note = 'wanted'\n\n" + "    pass\n" * 11 + "    return cart.total_price()\n",
            id="all of a short caller",
        ),
    ],
)
def test_what_bears_on_the_change_in_another_file_is_shown(source_of, edit, other):
    cart = "class Cart:\n    def total_price(self):\n        return {}\n"
    source = source_of({"cart.py": cart.format(1), "other.py": others("far") + other}, {"cart.py": cart.format(edit)})
    (shard,) = ContextBuilder(source).shards(source.change.files)
    assert "'wanted'" in shard.text and "'far 75'" not in shard.text


def test_of_many_users_of_a_name_the_one_that_shares_a_rare_name_is_shown(source_of):
    cart = "def total(order):\n    order.apply_coupon()\n    return {}\n"
    user = "def pay(order):\n    return total(order), '{}'\n"
    files = {f"user_{n}.py": user.format(n) for n in range(20)}
    files["user_9.py"] = f"{user.format('wanted')}\n\n{others('gap')}HOOK = 'apply_coupon'\n"
    source = source_of(files | {"cart.py": cart.format(1)}, {"cart.py": cart.format(2)})
    (shard,) = ContextBuilder(source).shards(source.change.files, 500)
    assert "'wanted'" in shard.text and shard.text.count("def pay") < 10


def test_a_guess_at_a_rare_name_comes_before_a_guess_at_a_common_one(source_of):
    body = "        step = 'one of the many steps that fill the room'\n" * 12
    files = {f"user_{n}.py": "print(thing.size)\n" for n in range(200)}
    files["box.py"] = f"class Box:\n    def size(self):\n{body}        return 'common'\n"
    files["tax.py"] = f"class Tax:\n    def levy_duty(self):\n{body}        return 'rare'\n"
    cart = "def total(a, b):\n    a.levy_duty()\n    return {}\n"
    source = source_of(files | {"cart.py": cart.format(1)}, {"cart.py": cart.format("b.size()")})
    (shard,) = ContextBuilder(source).shards(source.change.files, 650)
    assert "'rare'" in shard.text and "'common'" not in shard.text


@pytest.mark.parametrize("mark", ["?", "!"])
def test_ruby_methods_that_end_in_a_mark_are_followed(source_of, mark):
    gap = "".join(f"def gap_{n}\n  'gap {n}'\nend\n\n" for n in range(400))
    cart = (
        f"def paid_up{mark}\n  EDIT\nend\n\n{gap}def ship\n  paid_up{mark} && 'caller'\nend\n\n{gap}"
        f"def in_stock{mark}\n  'callee'\nend\n"
    )
    files = {"cart.rb": cart.replace("EDIT", "1"), "bank.rb": f"def has_funds{mark}\n  'foreign callee'\nend\n"}
    source = source_of(files, {"cart.rb": cart.replace("EDIT", f"in_stock{mark} && has_funds{mark}")})
    (shard,) = ContextBuilder(source).shards(source.change.files)
    assert shown(shard) == ["callee", "caller", "foreign callee"]
    assert f"(defines has_funds{mark})" in shard.text


def test_only_hunks_are_shown_if_asked_or_out_of_time(source):
    (asked,) = ContextBuilder(source).shards(source.change.files, related=False)
    (late,) = ContextBuilder(source, lambda: 0).shards(source.change.files)
    assert asked == late and shown(late) == [] and late.changed_lines == 2


@pytest.mark.parametrize(("left", "expected"), [(89, RELATED[:5]), (91, RELATED)])
def test_the_search_stops_after_its_share_of_the_time(source, left, expected):
    clock = iter([100, 100, 100])
    (shard,) = ContextBuilder(source, lambda: next(clock, left)).shards(source.change.files)
    assert shown(shard) == expected


@pytest.mark.parametrize(
    ("diff", "whole", "expected"),
    [
        (500, 600, builder.LEAST_RELATED),
        (30_000, 40_000, builder.LEAST_RELATED),
        (500, 40_000, 40_000 * builder.SHARE_OF_WHOLE_FILES - 500),
        (500, 900_000, builder.MOST_RELATED),
    ],
)
def test_the_allowance_follows_the_change_and_is_capped(diff, whole, expected):
    assert related_allowance(diff, whole) == expected


@pytest.mark.parametrize("side", ["LEFT", "RIGHT"])
def test_a_judge_sees_the_hunk_of_a_place_and_its_related_code(source, side):
    line = BILL[: BILL.index("EDIT")].count("\n") + 1
    shard = ContextBuilder(source).evidence_for([Place(path="bill.py", start=line, end=line, side=side)], 4_000)
    assert f"{line} -|     return 0\n {line} +|     return round_cents" in shard.text
    assert {"top of the function", "caller"} <= set(shown(shard))


def test_a_cited_line_is_not_crowded_out_by_the_lines_that_it_replaces(source_of):
    source = source_of({"a.py": others("old", 400).replace("\n\n", "")}, {"a.py": "kept = 1\n"})
    assert "   1 +| kept = 1" in ContextBuilder(source).evidence_for([Place(path="a.py", start=1, end=1)], 500).text


def test_a_long_request_leaves_room_for_a_short_one(source):
    wanted = [Span(path="rates.py", start=1, end=600), Span(path="bill.py", start=3, end=3)]
    shard = ContextBuilder(source).excerpt([*wanted, Span(path="absent.py", start=1, end=2)], 400)
    assert "'constant'" in shard.text and "'rate 0'" in shard.text and len(shard.text) <= 1_200


def test_a_change_of_many_files_is_searched_only_within_them(source, monkeypatch):
    monkeypatch.setattr(builder, "MANY_FILES", 0)
    assert shown(*ContextBuilder(source).shards(source.change.files)) == RELATED[:5]
