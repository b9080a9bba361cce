"""Format 2: each browser's sign-in is a record, so everyone signs in again. An index finds each job's next task."""

import sqlalchemy as sa
from alembic import op

revision = "2"
down_revision = "1"


def upgrade() -> None:
    op.drop_index("ix_tasks_status", "tasks")
    op.create_index("ix_tasks_in_turn", "tasks", ["status", "job_id", "stage", "number"])
    with op.batch_alter_table("users") as users:
        users.drop_constraint(op.f("uq_users_session_key"), type_="unique")
        users.drop_column("session_key")
    op.create_table(
        "sign_ins",
        sa.Column("key", sa.String(), nullable=False),
        sa.Column("user_id", sa.Integer(), nullable=False),
        sa.Column("created", sa.Double(), nullable=False),
        sa.ForeignKeyConstraint(["user_id"], ["users.id"], name=op.f("fk_sign_ins_user_id")),
        sa.PrimaryKeyConstraint("key", name=op.f("pk_sign_ins")),
    )
