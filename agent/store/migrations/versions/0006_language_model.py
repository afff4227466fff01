"""A site's language model: what it has passed the check for, and its answers."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.create_table(
        "language_model_checks",
        sa.Column("model", sa.Text(), nullable=False),
        sa.Column("serves", sa.Text(), nullable=False),
        sa.Column("uses", sa.Text(), nullable=False),
        sa.Column("at", sa.DateTime(), nullable=False),
        sa.PrimaryKeyConstraint("model", name="pk_language_model_checks"),
    )
    op.add_column("results", sa.Column("answers", sa.LargeBinary()))
    op.add_column("results", sa.Column("answered_by", sa.Text(), nullable=False, server_default=""))
    op.add_column("results", sa.Column("answers_due", sa.Date()))
    op.add_column("one_off_results", sa.Column("answers", sa.LargeBinary()))
