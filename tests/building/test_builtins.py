"""Every family of built-ins for every type, at one vector width each. scripts/check_builtins.py takes all widths."""

import pytest

from tests.building.builtin_cases import FAMILIES
from tests.building.builtin_checks import WIDTHS, Case, failures

PAIRS = [(family, type) for family, (_, types) in FAMILIES.items() for type in types]
# Long vectors of the larger families take long to compile, and the others lack some widths.
OWN_WIDTHS = {"math": (1,), "exact math": (1, 3), "conversion": (1, 2), "geometric": (3, 4), "shuffle": (2, 4, 8, 16)}


@pytest.mark.parametrize("device", ["vulkan"])
@pytest.mark.parametrize(("family", "type"), PAIRS)
def test_a_family_is_within_its_accuracy(family, type, device):
    widths = OWN_WIDTHS.get(family, WIDTHS)
    width = widths[PAIRS.index((family, type)) % len(widths)]
    assert failures(FAMILIES[family][0](type, width), type, width, device, 300) == []


@pytest.mark.parametrize("device", ["cpu", "interpreter"])
@pytest.mark.parametrize(("family", "type"), [("math", "float"), ("exact math", "double"), ("conversion", "float")])
def test_the_other_devices_agree(family, type, device):
    assert failures(FAMILIES[family][0](type, 1), type, 1, device, 24) == []


def test_the_check_sees_an_error_of_a_few_ulps():
    wrong = Case("a * 1.0000004f", "float", lambda a: a, 2)
    assert len(failures([wrong], "float", 1, "interpreter", 24)) == 1
