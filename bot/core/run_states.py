"""Where a run stands, and why it waits or is queued again."""

from typing import Literal

from bot.core.holds import HoldReason

RunState = Literal["queued", "starting", "running", "waiting", "stopping", "publishing", "done"]
WaitReason = Literal["paused", "usage_limit", "call_limit", "approval", HoldReason]
RelaunchReason = Literal["time_limit", "runner_lost", "overtaken", "base_moved"]
