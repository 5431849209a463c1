"""An agent program's conversation, as Ralph stores it between attempts."""

import time
from typing import Annotated
from uuid import UUID

from pydantic import Field, ValidationError

from bot.core.model import Model


class AgentSession(Model):
    program: str
    id: Annotated[str, Field(pattern=r"^\w[\w.:-]{0,200}$")]
    """An agent can forge it, and it becomes an argument."""
    folder: UUID
    """Names the folder that holds the program's settings and its record of the conversation."""
    started: float


def resumable(stored: str | None, program: str, expiry_hours: float) -> AgentSession | None:
    """None for one that is corrupt, expired or another program's."""
    try:
        session = AgentSession.model_validate_json(stored or "")
    except ValidationError:
        return None
    is_fresh = time.time() - session.started < expiry_hours * 3600
    return session if is_fresh and session.program == program else None
