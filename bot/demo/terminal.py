"""What the demo prints: the story as it happens, and then the pages that a reviewer would find on GitHub."""

import re
import time
from collections.abc import Iterator, Sequence

from rich.console import Console, RenderableType
from rich.markdown import Markdown
from rich.panel import Panel
from rich.rule import Rule
from rich.syntax import Syntax
from rich.table import Table
from rich.text import Text
from rich.theme import Theme

from bot.core.events import Event
from bot.core.result import RunResult
from bot.core.text import count
from bot.demo.github import Exchange, FakeIssue, FakePullRequest, FakeRepository
from bot.demo.github.accounts import FakeAccount
from bot.report.checks import PROOF
from bot.report.coloured import coloured
from bot.report.escape import BREAK, one_line, printable
from bot.report.plain import EventLines, TerminalLine, verdict_line

COLOURS = {"server": "bold blue", "runner": "blue"}
SHOWN_LOG_CHARACTERS = 4000
CONCLUSIONS = {"success": ("✓", "green"), "failure": ("✗", "red"), "action_required": ("!", "yellow")}
THEME = Theme({"markdown.block_quote": "none", "markdown.code": "cyan", "markdown.h3": "bold underline"})
_LINK = re.compile(r"(?<![!\\])\[([^\]\n]+)\]\(http[^)\s]+\)")
_PICTURE = re.compile(r"\[<img [^>]*>\]\([^)]*\)<br><sub>.*?</sub>")
_FOLD = re.compile(r"^<details>\n<summary>([^\n]*)</summary>$(?:(?!^<details>).)*?^</details>$", re.M | re.S)
_ALERT = re.compile(r"^> \[!(\w+)\]$", re.M)
_EMOJI_OF_REACTION = {"eyes": "👀", "confused": "😕"}


class Narrator:
    def __init__(self, console: Console) -> None:
        self._console = console
        self._started = time.monotonic()
        self._lines = EventLines()
        self._last_action = ""

    def person(self, who: str, what: str) -> None:
        self._say(who, TerminalLine(what, "bold"))

    def report(self, events: Sequence[Event], writes: Sequence[Exchange]) -> None:
        for event in events:
            for line in self._lines.of(event):
                self._say("runner", line)
        for action in filter(None, map(_describe, writes)):
            if not (action.startswith("updates") and action == self._last_action):
                self._say("server", TerminalLine(action))
            self._last_action = action

    def ending(self, result: RunResult) -> None:
        self._say("server", verdict_line(result))
        self._lines = EventLines()

    def job_failed(self, log: str) -> None:
        end = printable(log[-SHOWN_LOG_CHARACTERS:])
        self._say("runner", TerminalLine(f"The job failed. Its log ends:\n{end}", "red"))

    def _say(self, who: str, line: TerminalLine) -> None:
        row = Table.grid(padding=(0, 2))
        row.add_column(width=6, justify="right", style="dim")
        row.add_column(width=10, style=COLOURS.get(who, "bold yellow"))
        row.add_column(overflow="fold")
        row.add_row(f"{time.monotonic() - self._started:.1f}s", who, coloured(line))
        self._console.print(row)


def _describe(write: Exchange) -> str | None:
    """What a person would notice of one of the server's writes to GitHub."""
    body = write.body or {}
    if write.path.endswith("/dispatches"):
        return "dispatches the workflow, and GitHub starts a runner"
    if found := re.search(r"^POST .*/issues/(\d+)/comments$", write.line):
        first_sentence = as_shown(body["body"]).replace("**", "").partition(". ")[0].removesuffix(".")
        return f"comments on #{found[1]}: “{one_line(first_sentence, 100)}”"
    if write.method == "PATCH" and (boxes := re.findall(r"^- \[([ x])\]", body.get("body", ""), re.M)):
        return f"updates the status comment's checklist and graph: {boxes.count('x')} of {len(boxes)} done"
    if "/check-runs/" in write.path and body.get("name") == PROOF and body.get("conclusion"):
        return f"ends the check `{PROOF}`: “{one_line(body['output']['title'], 100)}”"
    if write.path.endswith("/replies"):
        return "answers in the review thread"
    if found := re.search(r"/refs/heads/(.+)", f"{write.path}/{body.get('ref', '')}".rstrip("/")):
        return f"puts the proven commit `{body['sha'][:7]}` on `{found[1]}`"
    if write.path.endswith("/pulls"):
        return f"opens a {'draft ' if body.get('draft') else ''}pull request"
    return None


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
        for note in (note for note in check.annotations if note["annotation_level"] != "notice"):
            place = f"{note['path']}:{note['start_line']}"
            table.add_row("", Text(f"  {printable(place)}", "yellow"), Text(printable(note["message"])))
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
