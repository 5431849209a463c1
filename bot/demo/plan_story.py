"""The `plan` scenario's issue, and what its agents do."""

from bot.demo import sample
from bot.demo.script import Move, approve, work

TITLE = "Print a receipt, with tip and tax"
TIP, TAX, RECEIPT = "Add a tip to a bill", "Add tax to a bill", "Print a receipt"
ISSUE = f"""\
People want to see what they owe with the extras included.

## Tasks

- [ ] {TIP}
- [ ] {TAX}
- [ ] {RECEIPT}
"""


def _with(*functions: str) -> dict[str, str]:
    return {sample.CODE: "\n\n".join([sample.FILES[sample.CODE], *functions])}


def _test(name: str, call: str, expected: str) -> dict[str, str]:
    text = f"""\
import unittest

import bills


class {name.title()}Test(unittest.TestCase):
    def test_{name}(self):
        self.assertEqual(bills.{call}, {expected})
"""
    return {f"test_{name}.py": text}


# Both go at the end of one file, so whichever is merged second conflicts.
_TIP = "def with_tip(cents, percent):\n    return cents + cents * percent // 100\n"
_TAX = "def with_tax(cents, per_mille):\n    return cents + cents * per_mille // 1000\n"
_RECEIPT = """\
def receipt(cents, tip, tax):
    total = with_tip(with_tax(cents, tax), tip)
    return f"Total: ${total / 100:.2f}"
"""

_PLAN = [
    {"id": "tip", "title": TIP, "depends_on": []},
    {"id": "tax", "title": TAX, "depends_on": []},
    {"id": "receipt", "title": RECEIPT, "depends_on": ["tip", "tax"]},
]
_POINTS = {
    TIP: "`with_tip` adds a percentage.",
    TAX: "`with_tax` adds a rate per mille.",
    RECEIPT: "`receipt` uses both.",
}

SCRIPT = [
    Move("planner", {"tasks": _PLAN}),
    work("Added `with_tip`.", _with(_TIP) | _test("tip", "with_tip(1000, 15)", "1150"), task=TIP),
    work("Added `with_tax`.", _with(_TAX) | _test("tax", "with_tax(1000, 85)", "1085"), task=TAX),
    Move(
        "resolver",
        {"status": "done", "summary": "Both tasks added a function at the same place. I kept both."},
        files=_with(_TIP, _TAX),
    ),
    work(
        "Added `receipt`.",
        _with(_TIP, _TAX, _RECEIPT) | _test("receipt", "receipt(1000, 10, 100)", '"Total: $12.10"'),
        task=RECEIPT,
    ),
    approve("The task is done, and has a test.", {}),
    approve("All three tasks are done, and the receipt uses the other two.", _POINTS, cue="how they fit"),
]
