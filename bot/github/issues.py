"""Issues, and the conversations of issues and pull requests."""

from dataclasses import dataclass
from typing import Literal

from bot.github.models import Comment, Issue
from bot.github.transport import Transport

Reaction = Literal["+1", "-1", "confused", "eyes", "rocket"]
WITH_HTML = "application/vnd.github.full+json"


@dataclass(frozen=True)
class Issues:
    api: Transport

    async def get(self, number: int) -> Issue:
        return Issue.model_validate(await self.api.get("/issues/{number}", number=number))

    async def body_html(self, number: int) -> str:
        """The body as GitHub shows it. Its links to private images work for five minutes, with no token."""
        issue = await self.api.get("/issues/{number}", accept=WITH_HTML, number=number)
        return issue.get("body_html") or ""

    async def comments(self, number: int) -> list[Comment]:
        """Oldest first."""
        pages = self.api.pages("/issues/{number}/comments", number=number)
        return [Comment.model_validate(comment) async for comment in pages]

    async def comment(self, number: int, body: str) -> Comment:
        made = await self.api.write("POST", "/issues/{number}/comments", {"body": body}, number=number)
        return Comment.model_validate(made)

    async def edit_comment(self, comment_id: int, body: str) -> Comment:
        edited = await self.api.write("PATCH", "/issues/comments/{id}", {"body": body}, id=comment_id)
        return Comment.model_validate(edited)

    async def react(self, comment_id: int, reaction: Reaction) -> None:
        """Safe to repeat: GitHub keeps one reaction of a kind per account."""
        await self.api.write("POST", "/issues/comments/{id}/reactions", {"content": reaction}, id=comment_id)
