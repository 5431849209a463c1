"""Git and worktrees: the folders in which agents and the repository's commands run."""

from bot.workspace.copies import discard
from bot.workspace.errors import GitError, HostileTree, SetUpFailed, TooLarge
from bot.workspace.folder import Folder
from bot.workspace.output import Completed
from bot.workspace.repository import File, Repository
from bot.workspace.workspace import Workspace
from bot.workspace.worktree import Worktree

__all__ = [
    "Completed",
    "File",
    "Folder",
    "GitError",
    "HostileTree",
    "Repository",
    "SetUpFailed",
    "TooLarge",
    "Workspace",
    "Worktree",
    "discard",
]
