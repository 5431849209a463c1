"""What needs no browser: how checks are written and chosen, and how changes are marked."""

import pytest
from PIL import Image, ImageDraw

from bot.core.browser import Browser, BrowserCheck
from bot.core.errors import InputError
from bot.core.masking import Mask
from bot.core.tasks import Task
from bot.core.yaml_file import parse_config
from bot.proof.browser.checks import checks_for
from bot.proof.browser.inside.drawing import WINDOW, DrawnFile, changed_regions
from bot.proof.browser.inside.records import Visit
from bot.proof.browser.inside.tab import place
from bot.proof.browser.judging import PageJudge
from tests.browser.sites import asked


def test_the_config_takes_the_short_forms():
    text = """
browser:
  URL: localhost:5173/app
  setup: npm run seed
  checks: [about, {url: "http://localhost:5173/a?b#/c", elements: h1}, [{goto: /x}, {Expect-Text: 42}]]
"""
    browser = parse_config(text, "config").browser
    assert (browser.home, browser.setup.command) == ("/app", "npm run seed")
    assert [[step.words for step in check.script] for check in browser.checks] == [
        ["Go to `/about`"],
        ["Go to `/a?b#/c`", "Expect `h1` to be visible"],
        ["Go to `/x`", "Expect the text “42”"],
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("url: https://staging.example", "must be like http://localhost:3000"),
        ("checks: [//other.example/a]", "a path in the app"),
        ("checks: ['/\\other.example']", "a path in the app"),
        ("checks: [[{goto: 'file:///etc/passwd'}]]", "must be like http://localhost:3000"),
        ("checks: [[{goto: 'javascript:alert(1)'}]]", "must be like http://localhost:3000"),
        ("checks: [[{click: a, fill: b}]]", "exactly one of goto, click"),
        ("checks: [[{clik: a}]]", "browser.checks.steps.click"),
        ("setup: [{click: a}]", "the first step must be a goto"),
        (f"checks: [[{', '.join(['{click: a}'] * 21)}]]", "at most 20"),
    ],
)
def test_a_bad_check_is_refused_with_its_line(text, message):
    with pytest.raises(InputError, match="line 2") as error:
        parse_config(f"browser:\n  {text}", "config")
    assert message in str(error.value)


def test_who_asks_for_which_check():
    def chosen(settings, tasks=(), flows=(), inherited=()):
        found = checks_for(Browser(**settings), tasks, flows, inherited)
        return [(each.source, each.check.title, each.check.url) for each in found]

    flow = BrowserCheck(name="Buy", steps=[{"click": "a"}])
    assert chosen({}, [Task(title="a"), Task(title="b", verify_browser=False, verify_url="/b")]) == []
    assert chosen({"enabled": True, "url": "localhost:1/app"}) == [("config", "/app", "/app")]
    assert chosen({"enabled": False, "checks": ["/a"]}, flows=[flow]) == []
    assert chosen(
        {"checks": ["/a", "/b"]}, [Task(title="a", verify_url="a")], [flow, flow.but(url="/new")]
    ) == [
        ("task", "/a", "/a"),
        ("config", "/b", "/b"),
        ("worker", "Buy", "/new"),
    ]
    earlier = [asked("/a"), asked("/gone", by="config"), asked("/old", by="worker", name="Buy")]
    assert chosen({}, flows=[flow], inherited=earlier) == [("task", "/a", "/a"), ("worker", "Buy", "/")]


MISSING, WALL, LOCKED_OUT = Visit("step", step=1), Visit("redirected"), Visit("log_in")


@pytest.mark.parametrize(
    ("check", "before", "after", "ruling"),
    [
        (asked("/", "p"), MISSING, MISSING, "failed"),
        (asked("/", "p", by="config"), Visit(), MISSING, "failed"),
        (asked("/", "p", by="config"), MISSING, Visit("step", step=1, errors=["Page error: x"]), "failed"),
        (asked("/", "p").but(inherited=True), MISSING, MISSING, "needs_review"),
        (asked("/", "p"), Visit(), LOCKED_OUT, "failed"),
        (asked("/", "p"), LOCKED_OUT, LOCKED_OUT, "needs_review"),
        (asked("/", "p"), WALL, Visit(), "passed"),
        (asked("/", "p"), None, Visit(), "passed"),
    ],
)
def test_rulings_that_are_no_evidence(check, before, after, ruling):
    judged = PageJudge(Mask(), [], "").judge(check, before, after)
    assert (judged.ruling, judged.page.is_evidence) == (ruling, False)


def test_spellings_of_one_page_are_no_redirect():
    assert {place(url) for url in ("/a", "/a/", "/a.html", "/a/index.html?x", "/a#top", "/a/#/")} == {"/a"}
    assert place("/#/orders") != place("/#/login") != place("/")


def lines(widths, height=800):
    page = Image.new("RGB", (400, height), "white")
    for number, width in enumerate(widths):
        ImageDraw.Draw(page).rectangle([10, 100 * number + 10, 9 + width, 100 * number + 29], "black")
    return page


def test_the_mark_is_on_what_changed_and_not_on_what_it_pushed_down():
    before = lines([50, 60, 70, 80])
    assert changed_regions(before, before) == []
    assert changed_regions(before, lines([55, 60, 70, 90])) == [(60, 10, 65, 30), (90, 310, 100, 330)]
    assert changed_regions(before, lines([50, 300, 60, 70, 80])) == [(70, 110, 310, 130)]
    assert [box[1::2] for box in changed_regions(before, lines([50, 70, 80]))] == [(110, 130)]


def test_a_long_page_is_cut_around_its_change(tmp_path):
    for name, last in (("before", 50), ("after", 300)):
        lines([50] * 59 + [last], 6000).save(tmp_path / f"{name}.png")
    compared = DrawnFile(tmp_path, 2**20).compare(
        str(tmp_path / "before.png"), str(tmp_path / "after.png"), True
    )
    after = Image.open(tmp_path / compared.after.file)
    assert after.height == WINDOW and (0xE5, 0, 0x7A) in {colour for _, colour in after.getcolors()}
