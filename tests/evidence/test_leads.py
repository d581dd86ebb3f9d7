import pytest

from jurybot.evidence.leads import ASSIGNED, CALLED, CALLERS, MEMBER, VARIABLE, Leads


def read(*lines, weight=1):
    leads = Leads()
    leads.read("a.py", lines, weight)
    return {name: lead for (_, name), lead in leads.items()}


def weights(lead):
    return lead.definition, lead.uses


@pytest.mark.parametrize(
    ("line", "expected", "qualifier"),
    [
        ("total(1)", CALLED, ""),
        ("cart.total?(1)", CALLED, "cart"),
        ("cart->total += 1", ASSIGNED, "cart"),
        ("total := 1", ASSIGNED, ""),
        ("total++", ASSIGNED, ""),
        ("make().total == 1", MEMBER, "?"),
        ("Cart::total", MEMBER, "Cart"),
        ("total => 1", VARIABLE, ""),
    ],
)
def test_how_a_name_is_written_says_what_is_wanted(line, expected, qualifier):
    lead = read(line)["total"]
    assert (weights(lead), lead.qualifiers) == (expected, {qualifier})


def test_a_capital_marks_a_type_or_a_constant():
    assert weights(read("1 + Rate")["Rate"]) == MEMBER


def test_a_name_keeps_its_strongest_weights_however_often_it_is_written():
    lead = read("total()", "cart.total = 1", "total()", weight=2)["total"]
    assert (weights(lead), lead.qualifiers) == ((2 * CALLED[0], 2 * ASSIGNED[1]), {"", "cart"})


def test_keywords_lead_nowhere():
    assert set(read("return self.total if paid else None")) == {"total", "paid"}


def test_the_callers_of_a_constructor_are_sought_by_its_type(codebase):
    _, constructor = codebase({"a.py": "class Cart:\n    def __init__(self): pass\n"}).file("a.py").definitions
    leads = Leads()
    for weight in (0.5, 0.1):
        leads.want_callers(constructor, weight)
    assert {key: weights(lead) for key, lead in leads.items()} == {("a.py", "Cart"): (0, CALLERS / 2)}
