"""Gives each job a kind, so that a pull request can have one for its work and one for its proof."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    is_sqlite = op.get_context().dialect.name == "sqlite"
    if is_sqlite:
        # SQLite changes a constraint by making the table anew. Other tables refer to its rows, and it counts
        # those references as broken until the rows are inserted into a table of the same name.
        op.execute("PRAGMA defer_foreign_keys = ON")
        op.execute("CREATE TABLE jobs_before AS SELECT * FROM jobs")
        op.execute("DELETE FROM jobs")
    with op.batch_alter_table("jobs") as jobs:
        jobs.add_column(sa.Column("kind", sa.Text(), nullable=False, server_default="work"))
        jobs.drop_constraint("one_job_per_issue", type_="unique")
        jobs.create_unique_constraint("one_job_of_each_kind", ["repository_id", "number", "kind"])
    if is_sqlite:
        op.execute("INSERT INTO jobs SELECT *, 'work' FROM jobs_before")
        op.drop_table("jobs_before")
