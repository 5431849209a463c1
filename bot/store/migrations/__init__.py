"""Brings a database up to the newest schema."""

import threading
from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import Connection

from bot.core.errors import InputError

# Alembic keeps the migration in progress in a global.
_one_at_a_time = threading.Lock()


def upgrade(db: Connection) -> None:
    config = Config(attributes={"connection": db})
    config.set_main_option("script_location", str(Path(__file__).parent).replace("%", "%%"))
    with _one_at_a_time:
        known = {script.revision for script in ScriptDirectory.from_config(config).walk_revisions()}
        current = MigrationContext.configure(db).get_current_revision()
        if current and current not in known:
            raise InputError(
                f"The database has schema {current}, which a newer Ralph wrote. "
                "Upgrade Ralph, or restore a backup from before that version."
            )
        command.upgrade(config, "head")
