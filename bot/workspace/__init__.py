"""Git, worktrees and the sandbox: where the repository's code and the agents run."""

from bot.workspace.bridge import free_port
from bot.workspace.copies import discard
from bot.workspace.errors import GitError, HostileTree, SandboxUnavailable, SetUpFailed, TooLarge
from bot.workspace.folder import Folder
from bot.workspace.output import Completed
from bot.workspace.process import Process
from bot.workspace.repository import File, Repository
from bot.workspace.sandbox import Mount
from bot.workspace.workspace import Workspace
from bot.workspace.worktree import Worktree

__all__ = [
    "Completed",
    "File",
    "Folder",
    "GitError",
    "HostileTree",
    "Mount",
    "Process",
    "Repository",
    "SandboxUnavailable",
    "SetUpFailed",
    "TooLarge",
    "Workspace",
    "Worktree",
    "discard",
    "free_port",
]
