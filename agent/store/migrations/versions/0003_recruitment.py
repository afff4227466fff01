"""The steps to consent, the contact log, how to reach a patient, and what reports are counted from."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    _add_columns()
    _add_tables()
    op.execute("UPDATE patients SET watermark = NULL")  # the next run reads each chart for the new columns
    op.execute(
        "INSERT INTO milestones (patient_key, study_id, stage, day) "
        "SELECT patient_key, study_id, substr(change, 11), date(at) FROM activity "
        "WHERE change LIKE 'Marked as %' AND change NOT LIKE 'Marked as snoozed%' ORDER BY key"
    )
    op.execute(
        "UPDATE decisions SET assignee = '' WHERE assignee != '' AND NOT EXISTS ("
        "SELECT 1 FROM accounts WHERE name = assignee AND NOT disabled AND role != 'viewer' AND (role = 'admin' OR "
        "EXISTS (SELECT 1 FROM grants WHERE account = assignee AND grants.study_id = decisions.study_id)))"
    )


def _add_columns() -> None:
    texts = {
        "decisions": ("reason_criterion",),
        "patients": ("race", "ethnicity", "language", "clinician", "appointment_place"),
        "accounts": ("ehr_user",),
    }
    for table, names in texts.items():
        for name in names:
            op.add_column(table, sa.Column(name, sa.Text(), nullable=False, server_default=""))
    op.add_column("decisions", sa.Column("step", sa.String(32)))
    op.add_column("decisions", sa.Column("reason_code", sa.String(32)))
    op.add_column("patients", sa.Column("admitted_at", sa.DateTime()))
    op.create_index("ix_patients_next_appointment", "patients", ["next_appointment"])


def _add_tables() -> None:
    _add_patient_table(
        "milestones",
        *_study("milestones"),
        sa.Column("stage", sa.Text(), nullable=False),
        sa.Column("day", sa.Date(), nullable=False),
    )
    op.create_index("ix_milestones_study_id", "milestones", ["study_id"])
    _add_patient_table(
        "contacts",
        *_study("contacts"),
        sa.Column("author", sa.Text(), nullable=False),
        sa.Column("day", sa.Date(), nullable=False),
        sa.Column("party", sa.String(32), nullable=False),
        sa.Column("channel", sa.String(32), nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.Column("next_action", sa.Text(), nullable=False),
        sa.Column("due_on", sa.Date()),
        sa.Column("owner", sa.Text(), nullable=False),
        sa.Column("done_at", sa.DateTime()),
    )
    op.create_index("ix_contacts_due_on", "contacts", ["due_on"])
    _add_patient_table(
        "do_not_contact", sa.Column("author", sa.Text(), nullable=False), sa.Column("at", sa.DateTime(), nullable=False)
    )
    _add_patient_table(
        "alerted",
        *_study("alerted"),
        sa.Column("admitted_at", sa.DateTime()),
        sa.Column("at", sa.DateTime(), nullable=False),
    )
    op.create_table(
        "recruitment",
        *_study("recruitment"),
        sa.Column("target", sa.Integer()),
        sa.Column("opened_on", sa.Date()),
        sa.Column("target_on", sa.Date()),
        sa.Column("inpatients", sa.Boolean(), nullable=False),
        sa.Column("window_hours", sa.Integer()),
        sa.Column("alert", sa.Boolean(), nullable=False),
        sa.Column("summary", sa.Text(), nullable=False),
        sa.Column("contact", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("study_id", name="pk_recruitment"),
    )
    op.create_table(
        "feasibility",
        sa.Column("key", sa.Integer(), nullable=False),
        sa.Column("author", sa.Text(), nullable=False),
        sa.Column("title", sa.Text(), nullable=False),
        sa.Column("cohort", sa.Text(), nullable=False),
        sa.Column("as_of", sa.Date(), nullable=False),
        sa.Column("study", sa.LargeBinary(), nullable=False),
        sa.Column("tally", sa.LargeBinary(), nullable=False),
        sa.Column("done", sa.Boolean(), nullable=False),
        sa.PrimaryKeyConstraint("key", name="pk_feasibility"),
        sqlite_autoincrement=True,
    )


def _add_patient_table(name: str, *columns: sa.schema.SchemaItem) -> None:
    op.create_table(
        name,
        sa.Column("key", sa.Integer(), nullable=False),
        sa.Column("patient_key", sa.Integer(), nullable=False),
        *columns,
        sa.ForeignKeyConstraint(["patient_key"], ["patients.key"], name=f"fk_{name}_patient_key", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("key", name=f"pk_{name}"),
    )
    op.create_index(f"ix_{name}_patient_key", name, ["patient_key"])


def _study(table: str) -> list[sa.schema.SchemaItem]:
    return [
        sa.Column("study_id", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["study_id"], ["studies.id"], name=f"fk_{table}_study_id", ondelete="CASCADE"),
    ]
