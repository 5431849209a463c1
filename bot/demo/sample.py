"""The sample repository, which splits bills and loses cents, and the moves that most scenarios share."""

from bot.demo.script import approve, work

NAME = "acme/bills"
CODE = "bills.py"
TESTS = "test_bills.py"

TITLE = "Splitting a bill loses cents"
ISSUE = """\
Splitting $100.00 between three people gives three shares of $33.33, so nobody pays the last cent.

The shares should always add up to the bill.
"""


def code(*body: str) -> str:
    heading = 'def split(cents, people):\n    """Each person\'s share of a bill, in whole cents."""\n'
    return heading + "".join(f"    {line}\n" for line in body)


OLD_TESTS = """\
import unittest

from bills import split


class SplitTest(unittest.TestCase):
    def test_an_even_bill_gives_equal_shares(self):
        self.assertEqual(split(9000, 3), [3000, 3000, 3000])

    def test_shares_stay_within_a_cent(self):
        shares = split(1000, 7)
        self.assertLessEqual(max(shares) - min(shares), 1)
"""
NEW_TESTS = f"""\
{OLD_TESTS}
    def test_shares_add_up_to_the_bill(self):
        self.assertEqual(sum(split(10000, 3)), 10000)
"""

FILES = {
    "README.md": "# Bills\n\nSplits a bill between people. Run the tests with `python3 -m unittest`.\n",
    ".gitignore": "__pycache__/\n",
    CODE: code("return [cents // people] * people"),
    TESTS: OLD_TESTS,
}
CONFIG = {"commands": {"test": "python3 -m unittest"}}

DIVIDE = "share, spare = divmod(cents, people)"
SHARE_OUT = "return [share + 1] * spare + [share] * (people - spare)"
FIXED = {CODE: code(DIVIDE, SHARE_OUT), TESTS: NEW_TESTS}
FIX_SUMMARY = "The spare cents now go out one at a time, so the shares add up to the bill and stay fair."
FIX_TITLE = "Hand out the spare cents when splitting a bill"
FIX_DESCRIPTION = """\
`split` rounded every share down and dropped the remainder, so three shares of 10,000 cents came to 9,999.

The spare cents now go out one at a time, starting with the first person:

- The shares always add up to the bill.
- No two shares differ by more than a cent.
"""
# The name of the old test that the hasty fix breaks. Only the gate's feedback can tell it to the agent.
BROKEN_TEST = "test_shares_stay_within_a_cent"

HASTY_FIX = work(
    "The first person now pays the spare cents. All tests pass.",
    {CODE: code(DIVIDE, "return [share + spare] + [share] * (people - 1)"), TESTS: NEW_TESTS},
)
FIX = work(FIX_SUMMARY, FIXED, cue=BROKEN_TEST, title=FIX_TITLE, description=FIX_DESCRIPTION)
# Nobody asked for the first line, and no test needs it. Only Ralph's evidence can name it to the agent.
STRAY = "people = max(people, 1)"
FIX_WITH_STRAY = work(
    "The spare cents now go out one at a time. I also tidied up a little.",
    {CODE: code(STRAY, DIVIDE, SHARE_OUT), TESTS: NEW_TESTS},
    cue=BROKEN_TEST,
)
DROP_STRAY = work(
    "I dropped a line that the issue doesn't need.",
    FIXED,
    cue=f"{CODE}:3 is `run`",
    title=FIX_TITLE,
    description=FIX_DESCRIPTION,
)
POINTS = {
    "The shares add up to the bill": "`divmod` keeps the remainder, and every cent of it is handed out."
}
APPROVAL = approve("No cent is lost, and a new test holds the example from the issue.", POINTS)
