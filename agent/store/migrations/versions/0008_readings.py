"""What was read in each chart, the index of its concepts, and vectors. They fill as charts are screened."""

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    for name in ("chart_index", "note_readings"):
        op.create_table(
            name,
            sa.Column("patient_key", sa.Integer(), nullable=False),
            sa.Column("content", sa.LargeBinary(), nullable=False),
            _of_a_chart(name),
            sa.PrimaryKeyConstraint("patient_key", name=f"pk_{name}"),
        )
    op.create_table(
        "remembered",
        sa.Column("key", sa.LargeBinary(), nullable=False),
        sa.Column("patient_key", sa.Integer()),
        sa.Column("made_on", sa.Date(), nullable=False),
        sa.Column("content", sa.LargeBinary(), nullable=False),
        _of_a_chart("remembered"),
        sa.PrimaryKeyConstraint("key", name="pk_remembered"),
    )
    op.create_index("ix_remembered_patient_key", "remembered", ["patient_key"])


def _of_a_chart(table: str) -> sa.ForeignKeyConstraint:
    name = f"fk_{table}_patient_key"
    return sa.ForeignKeyConstraint(["patient_key"], ["charts.patient_key"], name=name, ondelete="CASCADE")
