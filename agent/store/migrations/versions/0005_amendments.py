"""Amendments that wait for their day, the version that a list was screened with, and a result's arms."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.create_table(
        "amendments",
        sa.Column("study_id", sa.Text(), nullable=False),
        sa.Column("content", sa.LargeBinary(), nullable=False),
        sa.Column("author", sa.Text(), nullable=False),
        sa.Column("effective_on", sa.Date()),
        sa.ForeignKeyConstraint(["study_id"], ["studies.id"], name=op.f("fk_amendments_study_id")),
        sa.PrimaryKeyConstraint("study_id", name=op.f("pk_amendments")),
    )
    op.add_column("study_versions", sa.Column("note", sa.Text(), nullable=False, server_default=""))
    op.add_column("study_versions", sa.Column("effective_on", sa.Date()))
    op.add_column("results", sa.Column("arms", sa.Text(), nullable=False, server_default=""))
    op.add_column("results", sa.Column("lacks_one", sa.Boolean(), nullable=False, server_default=sa.false()))
    op.add_column("run_studies", sa.Column("version", sa.Integer(), nullable=False, server_default="1"))
    op.add_column("studies", sa.Column("screened_version", sa.Integer()))
    op.execute("UPDATE run_studies SET version = (SELECT version FROM studies WHERE id = study_id)")
    oldest = "SELECT MIN(study_version) FROM results WHERE study_id = studies.id AND screener != ''"
    op.execute(
        f"UPDATE studies SET screened_version = COALESCE(({oldest}), version) WHERE last_good_run_at IS NOT NULL"
    )
