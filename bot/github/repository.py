"""The client for one repository."""

import base64
from collections.abc import Awaitable, Callable, MutableMapping
from dataclasses import replace
from urllib.parse import quote

from bot.github.actions import Actions
from bot.github.checks import Checks
from bot.github.errors import Refused
from bot.github.git import GitData
from bot.github.issues import Issues
from bot.github.models import FolderItem, RepositoryInfo, Rule
from bot.github.pulls import Pulls
from bot.github.transport import Transport

TreeProgress = MutableMapping[str, tuple[int, str]]
"""For each change that is being uploaded: how many of its entries are done, and the tree that has them."""


class GitHubRepository:
    def __init__(
        self,
        transport: Transport,
        full_name: str,
        login: Callable[[], Awaitable[str]],
        tree_progress: TreeProgress,
    ) -> None:
        self.login = login
        """The account that this client writes as."""
        self.tree_progress = tree_progress
        self._address(transport, full_name)

    def _address(self, transport: Transport, full_name: str) -> None:
        self.full_name = full_name
        self.api = replace(transport, prefix=f"/repos/{quote(full_name)}")
        self.issues = Issues(self.api)
        self.pulls = Pulls(self.api, owner=full_name.partition("/")[0])
        self.git = GitData(self.api)
        self.checks = Checks(self.api)
        self.actions = Actions(self.api)

    async def info(self) -> RepositoryInfo:
        """Reads the repository. The client then goes by its current name, should it have been renamed."""
        info = RepositoryInfo.model_validate(await self.api.get(""))
        self._address(self.api, info.full_name)
        return info

    async def can_write(self, login: str) -> bool:
        """Whether someone has write access. GitHub reports `maintain` as `write`, `triage` as `read`."""
        found = await self.api.find("/collaborators/{login}/permission", login=login)
        return found is not None and found["permission"] in ("admin", "write")

    async def file(self, path: str, ref: str) -> bytes | None:
        """A file's content at a branch or commit. None if there is no such file."""
        found = await self.api.find("/contents{/path*}{?ref}", path=path.split("/"), ref=ref)
        if not isinstance(found, dict) or found["type"] != "file":
            return None
        if found["encoding"] != "base64":
            raise Refused(413, f"{path} is larger than 1 MB")
        return base64.b64decode(found["content"])

    async def folder(self, folder: str, ref: str) -> list[FolderItem]:
        found = await self.api.find("/contents{/path*}{?ref}", path=folder.split("/"), ref=ref)
        return [FolderItem.model_validate(item) for item in found] if isinstance(found, list) else []

    async def branch_rules(self, branch: str) -> list[Rule]:
        """The rules that hold for a branch, which need not exist yet."""
        try:
            return [
                Rule.model_validate(rule) async for rule in self.api.pages("/rules/branches/{b}", b=branch)
            ]
        except Refused:
            # The plan or the server's version has no rulesets.
            return []

    async def is_protected(self, branch: str) -> bool:
        """Whether branch protection or any ruleset covers the branch, even one that the App may bypass."""
        found = await self.api.find("/branches/{branch}", branch=branch)
        # A branch that GitHub doesn't show is not known to be free.
        return found is None or found["protected"] or bool(await self.branch_rules(branch))

    async def may_bypass(self, ruleset_id: int) -> bool:
        ruleset = await self.api.find("/rulesets/{id}", id=ruleset_id) or {}
        return ruleset.get("current_user_can_bypass") in ("always", "exempt")
