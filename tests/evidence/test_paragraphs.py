import pytest

from jurybot.evidence.paragraphs import SplitFile, names_in, stems_in

STEP = "    step()\n"


@pytest.fixture
def split(codebase):
    return lambda text, path="a.py": SplitFile(codebase({path: text}), path)


def ranges(paragraphs):
    return [(each.start, each.end) for each in paragraphs]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        pytest.param(f"def f():\n{STEP * 9}\n{STEP * 9}", [(1, 20)], id="a short function is whole"),
        pytest.param(f"def f():\n{STEP * 9}\n{STEP * 10}", [(1, 11), (12, 21)], id="a long one is cut at a blank line"),
        pytest.param(f"def f():\n{STEP * 2}\n{STEP * 20}", [(1, 16), (17, 24)], id="but not too soon"),
        pytest.param(f"x = 1\ndef f():\n{STEP}y = 2\n", [(1, 1), (2, 3), (4, 4)], id="a function stands apart"),
        pytest.param(f"def f():\n{STEP}" * 3, [(1, 2), (3, 4), (5, 6)], id="as does each of several"),
        pytest.param("x = 1\n" + "# Note\n" * 4 + f"def f():\n{STEP}", [(1, 1), (2, 7)], id="with a short comment"),
        pytest.param("x = 1\n" + "# Note\n" * 5 + f"def f():\n{STEP}", [(1, 6), (7, 8)], id="without a long one"),
    ],
)
def test_where_a_file_is_cut(split, text, expected):
    assert ranges(split(text).paragraphs) == expected


@pytest.mark.parametrize(
    ("start", "end", "expected"), [(1, 16, [(1, 16)]), (16, 17, [(1, 16), (17, 32)]), (33, 99, [(33, 40)])]
)
def test_a_range_touches_whole_paragraphs(split, start, end, expected):
    assert ranges(split("x = 1\n" * 40).between(start, end)) == expected


def test_a_paragraph_knows_its_function_and_the_names_in_its_code(split):
    file = split("from a import tax\n# Adds duty.\ndef total(price):\n\n    return price + tax\n")
    head, body = file.paragraphs
    assert (head.function, head.names, head.code) == (None, 0, 0)
    assert (body.function.name, body.names, body.code) == ("total", 3, 0.5)
    assert file.using == {"total": [body], "price": [body], "tax": [body]} and "duty" in body.stems


def test_what_follows_a_function_is_no_part_of_it(split):
    body, after = split(f"def total():\n{STEP}rate = 1\n").paragraphs
    assert (body.function.name, body.stems, after.function) == ("total", {"total", "step"}, None)


def test_a_constructor_goes_by_the_name_of_its_type(split):
    file = split("class Cart:\n    def __init__(self): pass\n    def add(self): pass\n")
    found = {name: [each.name for each in definitions] for name, definitions in file.defining.items()}
    assert found == {"Cart": ["Cart", "__init__"], "add": ["add"]}


def test_a_file_that_is_not_parsed_has_paragraphs_and_no_names(split):
    file = split("some words\n" * 20, "notes.txt")
    assert (file.parsed, ranges(file.paragraphs), file.using) == (False, [(1, 16), (17, 20)], {})


def test_blanks_comments_docstrings_and_imports_are_not_code(split):
    prose = ["", "# A note", "import a", '"""One "quoted" word.', "", 'And more."""']
    code = ["use(a)", "package.load()", "imported = a //b", 'sql = """select"""']
    assert split("\n".join([*prose, *code, "last = 1 # Why"])).code_in(1, 99) == [*code, "last = 1"]
    assert split("\n".join([*prose, *code])).code_in(7, 7) == code[:1]


def test_keywords_numbers_and_single_letters_are_not_names():
    assert names_in(["if x > 10: return self.größe", "_cap2"]) == {"größe", "_cap2"}


def test_stems_ignore_case_and_endings():
    assert stems_in(["parseHeaders(id)"]) == stems_in(["PARSE_HEADER"]) == {"parse", "header"}
    assert stems_in(["validate"]) == stems_in(["validation"])
