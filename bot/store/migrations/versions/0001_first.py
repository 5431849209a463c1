"""The first schema."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "blobs",
        sa.Column("run_id", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("part", sa.Integer(), nullable=False),
        sa.Column("is_last", sa.Boolean(), nullable=False),
        sa.Column("data", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("run_id", "name", "part"),
    )
    op.create_table(
        "jobs",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("repository_id", sa.BigInteger(), nullable=False),
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("installation_id", sa.BigInteger(), nullable=False),
        sa.Column("repository", sa.Text(), nullable=False),
        sa.Column("pull_number", sa.Integer()),
        sa.Column("base_branch", sa.Text()),
        sa.Column("task_pulls", sa.Integer(), nullable=False),
        sa.Column("task_of", sa.Integer()),
        sa.Column("task_branch", sa.Text()),
        sa.Column("checks_on", sa.Text()),
        sa.Column("run_id", sa.Text()),
        sa.Column("memory", sa.Text(), nullable=False),
        sa.Column("hinted_at", sa.Double(), nullable=False),
        sa.Column("looked_at", sa.Double(), nullable=False),
        sa.Column("due_at", sa.Double()),
        sa.Column("leased_until", sa.Double()),
        sa.Column("fence", sa.BigInteger(), nullable=False),
        sa.Column("failures", sa.Integer(), nullable=False),
        sa.Column("failing_since", sa.Double()),
        sa.Column("in_doubt_until", sa.Double(), nullable=False),
        sa.Column("is_locked_out", sa.Boolean(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("repository_id", "number", name="one_job_per_issue"),
    )
    op.create_index("ix_jobs_base", "jobs", ["repository_id", "base_branch"])
    op.create_index("ix_jobs_due_at", "jobs", ["due_at"])
    op.create_index("ix_jobs_leased_until", "jobs", ["leased_until"])
    op.create_index("ix_jobs_pull", "jobs", ["repository_id", "pull_number"])
    op.create_index("ix_jobs_tasks", "jobs", ["repository_id", "task_of"])
    op.create_table(
        "newcomers",
        sa.Column("repository_id", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("installation_id", sa.BigInteger(), nullable=False),
        sa.Column("repository", sa.Text(), nullable=False),
        sa.Column("due_at", sa.Double(), nullable=False),
        sa.Column("failures", sa.Integer(), nullable=False),
        sa.PrimaryKeyConstraint("repository_id"),
    )
    op.create_index("ix_newcomers_due_at", "newcomers", ["due_at"])
    op.create_table(
        "registration",
        sa.Column("id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("app_id", sa.BigInteger(), nullable=False),
        sa.Column("sealed", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_table(
        "spend",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("repository", sa.Text(), nullable=False),
        sa.Column("at", sa.Double(), nullable=False),
        sa.Column("calls", sa.Integer(), nullable=False),
        sa.Column("usd", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("ix_spend_window", "spend", ["repository", "at"])
    op.create_table(
        "sweeps",
        sa.Column("app_id", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("swept_until", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("app_id"),
    )
    op.create_table(
        "swept",
        sa.Column("delivery", sa.Text(), nullable=False),
        sa.Column("at", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("delivery"),
    )
    op.create_table(
        "requests",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("job_id", sa.BigInteger(), nullable=False),
        sa.Column("body", sa.Text(), nullable=False),
        sa.Column("consumed_at", sa.Double()),
        sa.ForeignKeyConstraint(["job_id"], ["jobs.id"]),
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("key", name="one_request_per_key"),
    )
    op.create_index("ix_requests_pending", "requests", ["job_id", "consumed_at"])
    op.create_table(
        "runs",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("job_id", sa.BigInteger()),
        sa.Column("active_job_id", sa.BigInteger()),
        sa.Column("repository", sa.Text(), nullable=False),
        sa.Column("title", sa.Text(), nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("waiting_for", sa.Text()),
        sa.Column("until", sa.Double()),
        sa.Column("outcome", sa.Text()),
        sa.Column("launch_id", sa.Text()),
        sa.Column("event_count", sa.Integer(), nullable=False),
        sa.Column("signal_count", sa.Integer(), nullable=False),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.Column("ended_at", sa.Double()),
        sa.Column("keywords", sa.Text(), nullable=False),
        sa.Column("usd", sa.Double(), nullable=False),
        sa.Column("is_priced", sa.Boolean(), nullable=False),
        sa.Column("merged", sa.Integer(), nullable=False),
        sa.Column("is_pruned", sa.Boolean(), nullable=False),
        sa.Column("bundle", sa.Text()),
        sa.Column("spend", sa.Text(), nullable=False),
        sa.Column("terms", sa.Text(), nullable=False),
        sa.Column("progress", sa.Text()),
        sa.Column("result", sa.Text()),
        sa.Column("checkpoint", sa.Text()),
        sa.Column("order", sa.Text()),
        sa.ForeignKeyConstraint(["job_id"], ["jobs.id"]),
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("active_job_id", name="one_active_run_per_job"),
    )
    op.create_index("ix_runs_job_id", "runs", ["job_id"])
    op.create_index(
        "ix_runs_list",
        "runs",
        ["created_at", "id", "repository", "outcome", "ended_at", "usd", "is_priced", "merged", "keywords"],
    )
    op.create_index("ix_runs_retention", "runs", ["is_pruned", "ended_at"])
    op.create_table(
        "events",
        sa.Column("run_id", sa.Text(), nullable=False),
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("body", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["run_id"], ["runs.id"]),
        sa.PrimaryKeyConstraint("run_id", "number"),
    )
    op.create_index("ix_events_kind", "events", ["run_id", "kind", "number"])
    op.create_table(
        "launches",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("run_id", sa.Text(), nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.Column("heard_at", sa.Double(), nullable=False),
        sa.Column("actions_run", sa.BigInteger()),
        sa.Column("actions_attempt", sa.Integer()),
        sa.Column("token_hash", sa.Text()),
        sa.Column("event_count", sa.Integer(), nullable=False),
        sa.Column("event_bytes", sa.BigInteger(), nullable=False),
        sa.Column("checkpoint_number", sa.Integer(), nullable=False),
        sa.Column("reservation_number", sa.Integer(), nullable=False),
        sa.Column("inbox_after", sa.Integer(), nullable=False),
        sa.Column("inbox_read", sa.Integer(), nullable=False),
        sa.Column("ending", sa.Text()),
        sa.ForeignKeyConstraint(["run_id"], ["runs.id"]),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("ix_launches_run_id", "launches", ["run_id"])
    op.create_table(
        "signals",
        sa.Column("run_id", sa.Text(), nullable=False),
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("sender", sa.Text(), nullable=False),
        sa.Column("signal", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["run_id"], ["runs.id"]),
        sa.PrimaryKeyConstraint("run_id", "number"),
    )
