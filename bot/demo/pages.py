"""What a reviewer finds on GitHub afterwards, drawn in a terminal."""

import re
from collections.abc import Iterator

from rich.console import RenderableType
from rich.markdown import Markdown
from rich.panel import Panel
from rich.rule import Rule
from rich.syntax import Syntax
from rich.table import Table
from rich.text import Text
from rich.theme import Theme

from bot.core.text import count
from bot.demo.github import FakeIssue, FakePullRequest, FakeRepository
from bot.demo.github.accounts import FakeAccount
from bot.report.escape import BREAK, printable

CONCLUSIONS = {"success": ("✓", "green"), "failure": ("✗", "red"), "action_required": ("!", "yellow")}
THEME = Theme({"markdown.block_quote": "none", "markdown.code": "cyan", "markdown.h3": "bold underline"})
_LINK = re.compile(r"(?<![!\\])\[([^\]\n]+)\]\(http[^)\s]+\)")
_PICTURE = re.compile(r"\[<img [^>]*>\]\([^)]*\)<br><sub>.*?</sub>")
_FOLD = re.compile(r"^<details>\n<summary>([^\n]*)</summary>$(?:(?!^<details>).)*?^</details>$", re.M | re.S)
_ALERT = re.compile(r"^> \[!(\w+)\]$", re.M)
_EMOJI_OF_REACTION = {"eyes": "👀", "confused": "😕"}


def pages(repo: FakeRepository) -> Iterator[RenderableType]:
    for issue in repo.issues.values():
        yield Text()
        yield from _pull_page(issue) if isinstance(issue, FakePullRequest) else _issue_page(issue)
    if not repo.pulls and repo.check_runs:
        yield _checks(repo, repo.check_runs[-1].head_sha)


def _issue_page(issue: FakeIssue) -> Iterator[RenderableType]:
    yield _heading(f"Issue #{issue.number}", issue.title)
    yield _post(issue.author, "opened this issue", issue.body or "")
    yield from _comments(issue)


def _pull_page(pull: FakePullRequest) -> Iterator[RenderableType]:
    yield _heading(f"{'Draft pull' if pull.draft else 'Pull'} request #{pull.number}", pull.title)
    proposal = f"wants to merge {count(len(pull.commits), 'commit')} into {pull.base} from {pull.head}"
    yield _post(pull.author, proposal, pull.body or "")
    for remark in pull.review_comments:
        place = f"{remark.inline.path}:{remark.inline.line}"
        yield _post(remark.author, f"{'replied' if remark.parent else 'reviewed'} at {place}", remark.body)
    yield from _comments(pull)
    yield _checks(pull.repo, pull.head_sha)
    diff = re.sub(r"(?m)^(diff --git|index|---) .*\n", "", printable(pull.diff))
    yield _box(Syntax(diff, "diff", theme="ansi_dark", word_wrap=True), Text("Files changed", "bold"))


def _comments(issue: FakeIssue) -> Iterator[RenderableType]:
    for comment in issue.comments:
        edits = f", edited {count(len(comment.versions) - 1, 'time')}" if comment.versions[1:] else ""
        reactions = "".join(f" {_EMOJI_OF_REACTION.get(name, name)}" for name in comment.reactions)
        yield _post(comment.author, f"commented{edits}{reactions}", comment.body)


def _checks(repo: FakeRepository, sha: str) -> RenderableType:
    table = Table.grid(padding=(0, 2))
    for check in {check.name: check for check in repo.check_runs if check.head_sha == sha}.values():
        mark, colour = CONCLUSIONS.get(check.conclusion or "", ("•", "dim"))
        buttons = " ".join(f"[{action['label']}]" for action in check.actions)
        title = printable(check.output["title"] or check.conclusion or check.status)
        table.add_row(Text(mark, colour), Text(check.name, "bold"), Text(title), Text(buttons, "cyan"))
    return _box(table, Text(f"Checks on {sha[:7]}", "bold"))


def _heading(kind: str, title: str) -> RenderableType:
    return Rule(Text.assemble((f"{kind}  ", "bold green"), (printable(title), "bold")), align="left")


def _post(author: FakeAccount, action: str, markdown: str) -> RenderableType:
    colour = "blue" if author.type == "Bot" else "yellow"
    return _box(Markdown(as_shown(markdown)), Text.assemble((author.login, f"bold {colour}"), f" {action}"))


def _box(content: RenderableType, title: Text) -> RenderableType:
    title.stylize_before("default")
    return Panel(content, title=title, title_align="left", border_style="bright_black")


def as_shown(markdown: str) -> str:
    """Turns GitHub's Markdown into the plain kind. Folds stay closed, as a reader first sees them."""
    text, folds = printable(markdown).replace(BREAK, ""), 1
    while folds:
        text, folds = _FOLD.subn(r"▸ \1", text)
    text = _PICTURE.sub("(picture)", text)
    text = _LINK.sub(r"\1", text)  # They lead to the stand-in, which has no web pages.
    text = _ALERT.sub(lambda found: f"> **{found[1].title()}:**", text)
    return re.sub(r"(?m)^<!--.*-->$|</?sub>", "", text).strip()
