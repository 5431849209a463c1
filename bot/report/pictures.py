"""What the browser saw, before and after. Every picture is Ralph's own, and every address is made here."""

from collections.abc import Sequence

from bot.core.browser import Page, PageStatus, PageView, Picture
from bot.core.proof import Proof
from bot.core.text import count
from bot.report.escape import code, prose, text
from bot.report.layout import document, dotted, fold, link, log_tail, section, table
from bot.report.model import Report
from bot.report.words import CHECK_SOURCES

PHONE_WIDTH = 200
PAGES_IN_COMMENT = 2
BUDGET = 24_000

_MARKS: dict[PageStatus, str] = {"passed": "✅", "failed": "❌", "not_captured": "⚠️"}


def browser_section(report: Report, proof: Proof) -> str:
    """The section on browser checks, for the description and the proof's check."""
    changed, unchanged = _changed_and_unchanged(proof.pages)
    blocks = [_page(report, page) for page in changed]
    blocks.append(
        fold(
            count(len(unchanged), "unchanged page"), *(_page(report, page) for page in unchanged), budget=8000
        )
    )
    if any(_address(report, picture) for picture in proof.pictures):
        blocks.append(
            "<sub>Ralph took these pictures itself, in Chromium. Pink frames mark what changed.</sub>"
        )
    return section("In the browser", document([*blocks, browser_log(proof)], BUDGET))


def browser_glimpse(report: Report) -> str:
    """A short form for a comment: the first pages that changed, at desktop width."""
    proof = report.ending.proof
    changed = [page for page in _changed_and_unchanged(proof.pages if proof else [])[0] if page.views]
    shown = [
        f"{_heading(page)}\n\n{_comparison(report, page, page.views[:1])}"
        for page in changed[:PAGES_IN_COMMENT]
    ]
    return document([*shown, browser_log(proof) if proof else ""], BUDGET)


def browser_log(proof: Proof) -> str:
    """Why the app or the browser would not start. A failed step's log is shown with the others."""
    logs = [step.log for step in proof.having("needs_review") if step.name == "browser"]
    return fold("Browser: end of the output", *map(log_tail, logs))


def _changed_and_unchanged(pages: Sequence[Page]) -> tuple[list[Page], list[Page]]:
    changed = [page for page in pages if not page.is_unchanged]
    changed.sort(key=lambda page: (page.after == "passed", not page.is_evidence))
    return changed, [page for page in pages if page.is_unchanged]


def _heading(page: Page) -> str:
    check = page.asked.check
    source = CHECK_SOURCES[page.asked.source] + (" in an earlier run" if page.asked.inherited else "")
    name = f"**{text(check.name, 100)}**" if check.name.strip() else ""
    landing = f"which leads to {code(check.lands_on)}" if check.lands_on else ""
    return dotted(name, f"{code(check.script[0].goto or '')} {landing}".strip(), source)


def _page(report: Report, page: Page) -> str:
    check = page.asked.check
    steps = [prose(step.words, 200) for step in check.script]
    blocks = [_heading(page)]
    if check.is_flow:
        blocks.append("\n".join(f"{number}. {step}" for number, step in enumerate(steps, 1)))
    elif steps[1:]:
        blocks.append(" ".join(f"{step}." for step in steps[1:]))
    if page.is_unchanged:
        rows = [[_picture(report, view.after, f"At {view.device} width", view) for view in page.views]]
        blocks.append(table([view.device.title() for view in page.views], rows) if page.pictures else "")
    else:
        blocks.append(_comparison(report, page, page.views))
    if _address(report, page.film):
        blocks.append(_picture(report, page.film, "The flow on the new code"))
    return "\n\n".join(filter(None, blocks))


def _comparison(report: Report, page: Page, views: Sequence[PageView]) -> str:
    rows = [["Check", _result(page.before, page.before_note), _result(page.after, page.after_note)]]
    for view in views:
        before = _picture(report, view.before, f"Before, at {view.device} width", view)
        after = _picture(report, view.after, f"After, at {view.device} width", view)
        if before or after:
            rows.append([view.device.title(), before if view.changed else "Looks the same", after])
    return table(["", "Before", "After"], rows)


def _result(status: PageStatus, note: str) -> str:
    words = {
        "passed": "Passes",
        "failed": prose(note, 300),
        "not_captured": f"Not captured. {prose(note, 300)}",
    }
    return f"{_MARKS[status]} {words[status]}".rstrip()


def _picture(report: Report, picture: Picture | None, label: str, view: PageView | None = None) -> str:
    """An image with a link below it, since GitHub doesn't always show a private repository's images."""
    if picture is None:
        return ""
    if not (address := _address(report, picture)):
        return "The picture was not stored."
    width = f' width="{PHONE_WIDTH}"' if view and view.device == "phone" else ""
    image = f'<img src="{address}?raw=true" alt="{label}"{width}>'
    return f"[{image}]({address})<br><sub>{link(label, address)}</sub>"


def _address(report: Report, picture: Picture | None) -> str:
    if picture and report.album and (path := report.album.paths.get(picture.sha)):
        return f"{report.repository_url}/blob/{report.album.commit}/{path}"
    return ""
