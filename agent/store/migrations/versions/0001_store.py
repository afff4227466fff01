"""Studies, patients, results, decisions and runs."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "cohorts",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("version", sa.Integer(), nullable=False),
        sa.Column("state", sa.String(32), nullable=False),
        sa.PrimaryKeyConstraint("name", name="pk_cohorts"),
    )
    op.create_table(
        "forgettings",
        sa.Column("key", sa.Integer(), nullable=False),
        sa.Column("at", sa.DateTime(), nullable=False),
        sa.PrimaryKeyConstraint("key", name="pk_forgettings"),
    )
    op.create_table(
        "one_off_files",
        sa.Column("fingerprint", sa.Text(), nullable=False),
        sa.Column("source", sa.Text(), nullable=False),
        sa.Column("read_at", sa.DateTime(), nullable=False),
        sa.Column("content", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("fingerprint", name="pk_one_off_files"),
    )
    op.create_table(
        "one_off_charts",
        sa.Column("files", sa.Text(), nullable=False),
        sa.Column("fhir_id", sa.Text(), nullable=False),
        sa.Column("mrn", sa.Text(), nullable=False),
        sa.Column("fingerprint", sa.Text(), nullable=False),
        sa.Column("content", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(
            ["files"], ["one_off_files.fingerprint"], name="fk_one_off_charts_files", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("files", "fhir_id", name="pk_one_off_charts"),
    )
    op.create_table(
        "one_off_results",
        sa.Column("source", sa.Text(), nullable=False),
        sa.Column("fhir_id", sa.Text(), nullable=False),
        sa.Column("fingerprint", sa.Text(), nullable=False),
        sa.Column("screener", sa.Text(), nullable=False),
        sa.Column("content", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("source", "fhir_id", name="pk_one_off_results"),
    )
    op.create_table(
        "one_off_studies",
        sa.Column("key", sa.Integer(), nullable=False),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("key", name="pk_one_off_studies"),
        sa.UniqueConstraint("digest", name="uq_one_off_studies_digest"),
    )
    op.create_table(
        "patients",
        sa.Column("key", sa.Integer(), nullable=False),
        sa.Column("source", sa.Text(), nullable=False),
        sa.Column("fhir_id", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("mrn", sa.Text(), nullable=False),
        sa.Column("born", sa.Date(), nullable=True),
        sa.Column("sex", sa.Text(), nullable=True),
        sa.Column("next_appointment", sa.Date(), nullable=True),
        sa.Column("chart_digest", sa.Text(), nullable=False),
        sa.Column("watermark", sa.DateTime(), nullable=True),
        sa.Column("stale_since", sa.DateTime(), nullable=True),
        sa.Column("stale_reason", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("key", name="pk_patients"),
        sa.UniqueConstraint("source", "fhir_id", name="uq_patients_source_fhir_id"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "rate_limits",
        sa.Column("server", sa.Text(), nullable=False),
        sa.Column("free_at", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("server", name="pk_rate_limits"),
    )
    op.create_table(
        "site_files",
        sa.Column("folder", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("content", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("folder", "name", name="pk_site_files"),
    )
    op.create_table(
        "charts",
        sa.Column("patient_key", sa.Integer(), nullable=False),
        sa.Column("content", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(["patient_key"], ["patients.key"], name="fk_charts_patient_key", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("patient_key", name="pk_charts"),
    )
    op.create_table(
        "cohort_versions",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("version", sa.Integer(), nullable=False),
        sa.Column("source", sa.Text(), nullable=False),
        sa.Column("content", sa.LargeBinary(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.ForeignKeyConstraint(["name"], ["cohorts.name"], name="fk_cohort_versions_name"),
        sa.PrimaryKeyConstraint("name", "version", name="pk_cohort_versions"),
    )
    op.create_table(
        "passed_over",
        sa.Column("patient_key", sa.Integer(), nullable=False),
        sa.Column("versions", sa.LargeBinary(), nullable=False),
        sa.Column("chart_digest", sa.Text(), nullable=False),
        sa.Column("screener", sa.Text(), nullable=False),
        sa.Column("as_of", sa.Date(), nullable=False),
        sa.Column("changes_on", sa.Date(), nullable=True),
        sa.ForeignKeyConstraint(
            ["patient_key"], ["patients.key"], name="fk_passed_over_patient_key", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("patient_key", name="pk_passed_over"),
    )
    op.create_table(
        "runs",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("trigger", sa.Text(), nullable=False),
        sa.Column("cohort", sa.Text(), nullable=False),
        sa.Column("cohort_version", sa.Integer(), nullable=False),
        sa.Column("as_of", sa.Date(), nullable=True),
        sa.Column("charts_of_run", sa.Integer(), nullable=True),
        sa.Column("state", sa.String(32), nullable=False),
        sa.Column("stage", sa.String(32), nullable=False),
        sa.Column("error", sa.Text(), nullable=False),
        sa.Column("started_at", sa.DateTime(), nullable=False),
        sa.Column("ended_at", sa.DateTime(), nullable=True),
        sa.Column("warnings", sa.Text(), nullable=False),
        sa.Column("patients", sa.Integer(), nullable=False),
        sa.Column("finished", sa.Integer(), nullable=False),
        sa.Column("evaluated", sa.Integer(), nullable=False),
        sa.Column("stale", sa.Integer(), nullable=False),
        sa.Column("incomplete", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(["cohort"], ["cohorts.name"], name="fk_runs_cohort"),
        sa.PrimaryKeyConstraint("id", name="pk_runs"),
    )
    op.create_table(
        "studies",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("title", sa.Text(), nullable=False),
        sa.Column("version", sa.Integer(), nullable=False),
        sa.Column("state", sa.String(32), nullable=False),
        sa.Column("cohort", sa.Text(), nullable=False),
        sa.Column("schedule", sa.Text(), nullable=False),
        sa.Column("scheduled_through", sa.DateTime(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("last_good_run_at", sa.DateTime(), nullable=True),
        sa.Column("held", sa.Text(), nullable=False),
        sa.Column("publisher", sa.Text(), nullable=True),
        sa.Column("publishing_until", sa.DateTime(), nullable=True),
        sa.ForeignKeyConstraint(["cohort"], ["cohorts.name"], name="fk_studies_cohort"),
        sa.PrimaryKeyConstraint("id", name="pk_studies"),
    )
    op.create_table(
        "changes",
        sa.Column("key", sa.Integer(), nullable=False),
        sa.Column("run_id", sa.Integer(), nullable=False),
        sa.Column("study_id", sa.Text(), nullable=False),
        sa.Column("patient_key", sa.Integer(), nullable=False),
        sa.Column("listed", sa.Boolean(), nullable=False),
        sa.Column("cause", sa.String(32), nullable=False),
        sa.Column("summary", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["patient_key"], ["patients.key"], name="fk_changes_patient_key", ondelete="CASCADE"),
        sa.ForeignKeyConstraint(["run_id"], ["runs.id"], name="fk_changes_run_id", ondelete="CASCADE"),
        sa.ForeignKeyConstraint(["study_id"], ["studies.id"], name="fk_changes_study_id"),
        sa.PrimaryKeyConstraint("key", name="pk_changes"),
    )
    op.create_index("ix_changes_patient_key", "changes", ["patient_key"], unique=False)
    op.create_index("ix_changes_run_id", "changes", ["run_id"], unique=False)
    op.create_table(
        "corrections",
        sa.Column("study_id", sa.Text(), nullable=False),
        sa.Column("patient_key", sa.Integer(), nullable=False),
        sa.Column("criterion", sa.Text(), nullable=False),
        sa.Column("section", sa.String(32), nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.Column("verdict", sa.String(32), nullable=False),
        sa.Column("explanation", sa.Text(), nullable=False),
        sa.Column("seen", sa.Text(), nullable=False),
        sa.Column("author", sa.Text(), nullable=False),
        sa.Column("updated_at", sa.DateTime(), nullable=False),
        sa.ForeignKeyConstraint(
            ["patient_key"], ["patients.key"], name="fk_corrections_patient_key", ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(["study_id"], ["studies.id"], name="fk_corrections_study_id"),
        sa.PrimaryKeyConstraint("study_id", "patient_key", "criterion", name="pk_corrections"),
    )
    op.create_index("ix_corrections_patient_key", "corrections", ["patient_key"], unique=False)
    op.create_table(
        "decisions",
        sa.Column("study_id", sa.Text(), nullable=False),
        sa.Column("patient_key", sa.Integer(), nullable=False),
        sa.Column("version", sa.Integer(), nullable=False),
        sa.Column("status", sa.String(32), nullable=True),
        sa.Column("reason", sa.Text(), nullable=False),
        sa.Column("snoozed_until", sa.Date(), nullable=True),
        sa.Column("assignee", sa.Text(), nullable=False),
        sa.Column("flag", sa.Text(), nullable=False),
        sa.Column("author", sa.Text(), nullable=False),
        sa.Column("updated_at", sa.DateTime(), nullable=True),
        sa.ForeignKeyConstraint(["patient_key"], ["patients.key"], name="fk_decisions_patient_key", ondelete="CASCADE"),
        sa.ForeignKeyConstraint(["study_id"], ["studies.id"], name="fk_decisions_study_id"),
        sa.PrimaryKeyConstraint("study_id", "patient_key", name="pk_decisions"),
    )
    op.create_index("ix_decisions_patient_key", "decisions", ["patient_key"], unique=False)
    op.create_table(
        "exported",
        sa.Column("key", sa.Integer(), nullable=False),
        sa.Column("run_id", sa.Integer(), nullable=False),
        sa.Column("patient_key", sa.Integer(), nullable=True),
        sa.Column("content", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(["patient_key"], ["patients.key"], name="fk_exported_patient_key", ondelete="CASCADE"),
        sa.ForeignKeyConstraint(["run_id"], ["runs.id"], name="fk_exported_run_id", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("key", name="pk_exported"),
    )
    op.create_index("ix_exported_patient_key", "exported", ["patient_key"], unique=False)
    op.create_index("ix_exported_run_id", "exported", ["run_id"], unique=False)
    op.create_table(
        "jobs",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("run_id", sa.Integer(), nullable=True),
        sa.Column("study_id", sa.Text(), nullable=True),
        sa.Column("step", sa.String(32), nullable=False),
        sa.Column("payload", sa.LargeBinary(), nullable=False),
        sa.Column("state", sa.String(32), nullable=False),
        sa.Column("attempts", sa.Integer(), nullable=False),
        sa.Column("claim", sa.Text(), nullable=False),
        sa.Column("due_at", sa.DateTime(), nullable=False),
        sa.Column("sent_at", sa.DateTime(), nullable=True),
        sa.Column("error", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["run_id"], ["runs.id"], name="fk_jobs_run_id", ondelete="CASCADE"),
        sa.ForeignKeyConstraint(["study_id"], ["studies.id"], name="fk_jobs_study_id"),
        sa.PrimaryKeyConstraint("id", name="pk_jobs"),
    )
    op.create_index("ix_jobs_run_id", "jobs", ["run_id"], unique=False)
    op.create_index("ix_jobs_state_due_at", "jobs", ["state", "due_at"], unique=False)
    op.create_table(
        "members",
        sa.Column("run_id", sa.Integer(), nullable=False),
        sa.Column("patient_key", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(["patient_key"], ["patients.key"], name="fk_members_patient_key", ondelete="CASCADE"),
        sa.ForeignKeyConstraint(["run_id"], ["runs.id"], name="fk_members_run_id", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("run_id", "patient_key", name="pk_members"),
    )
    op.create_index("ix_members_patient_key", "members", ["patient_key"], unique=False)
    op.create_table(
        "outbox",
        sa.Column("study_id", sa.Text(), nullable=False),
        sa.Column("patient_key", sa.Integer(), nullable=False),
        sa.Column("delivery", sa.String(32), nullable=False),
        sa.Column("revision", sa.Integer(), nullable=False),
        sa.Column("status_changed", sa.Boolean(), nullable=False),
        sa.Column("listed", sa.Boolean(), nullable=False),
        sa.Column("reference", sa.Text(), nullable=False),
        sa.Column("server_status", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["patient_key"], ["patients.key"], name="fk_outbox_patient_key", ondelete="CASCADE"),
        sa.ForeignKeyConstraint(["study_id"], ["studies.id"], name="fk_outbox_study_id"),
        sa.PrimaryKeyConstraint("study_id", "patient_key", name="pk_outbox"),
    )
    op.create_index("ix_outbox_delivery_study_id", "outbox", ["delivery", "study_id"], unique=False)
    op.create_index("ix_outbox_patient_key", "outbox", ["patient_key"], unique=False)
    op.create_table(
        "results",
        sa.Column("study_id", sa.Text(), nullable=False),
        sa.Column("patient_key", sa.Integer(), nullable=False),
        sa.Column("machine_outcome", sa.String(32), nullable=False),
        sa.Column("outcome", sa.String(32), nullable=False),
        sa.Column("score", sa.Double(), nullable=False),
        sa.Column("matching_score", sa.Double(), nullable=True),
        sa.Column("met", sa.Integer(), nullable=False),
        sa.Column("open", sa.Integer(), nullable=False),
        sa.Column("blocking", sa.Integer(), nullable=False),
        sa.Column("strip", sa.Text(), nullable=False),
        sa.Column("summary", sa.Text(), nullable=False),
        sa.Column("eligible_on", sa.Date(), nullable=True),
        sa.Column("first_listed_at", sa.DateTime(), nullable=True),
        sa.Column("screened_at", sa.DateTime(), nullable=False),
        sa.Column("study_version", sa.Integer(), nullable=False),
        sa.Column("chart_digest", sa.Text(), nullable=False),
        sa.Column("screener", sa.Text(), nullable=False),
        sa.Column("as_of", sa.Date(), nullable=False),
        sa.Column("changes_on", sa.Date(), nullable=True),
        sa.Column("content", sa.LargeBinary(), nullable=True),
        sa.ForeignKeyConstraint(["patient_key"], ["patients.key"], name="fk_results_patient_key", ondelete="CASCADE"),
        sa.ForeignKeyConstraint(["study_id"], ["studies.id"], name="fk_results_study_id"),
        sa.PrimaryKeyConstraint("study_id", "patient_key", name="pk_results"),
    )
    op.create_index("ix_results_patient_key", "results", ["patient_key"], unique=False)
    op.create_index("ix_results_study_id_outcome_score", "results", ["study_id", "outcome", "score"], unique=False)
    op.create_table(
        "run_studies",
        sa.Column("run_id", sa.Integer(), nullable=False),
        sa.Column("study_id", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["run_id"], ["runs.id"], name="fk_run_studies_run_id", ondelete="CASCADE"),
        sa.ForeignKeyConstraint(["study_id"], ["studies.id"], name="fk_run_studies_study_id"),
        sa.PrimaryKeyConstraint("run_id", "study_id", name="pk_run_studies"),
    )
    op.create_index("ix_run_studies_study_id", "run_studies", ["study_id"], unique=False)
    op.create_table(
        "study_versions",
        sa.Column("key", sa.Integer(), nullable=False),
        sa.Column("study_id", sa.Text(), nullable=False),
        sa.Column("version", sa.Integer(), nullable=False),
        sa.Column("content", sa.LargeBinary(), nullable=False),
        sa.Column("author", sa.Text(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.ForeignKeyConstraint(["study_id"], ["studies.id"], name="fk_study_versions_study_id"),
        sa.PrimaryKeyConstraint("key", name="pk_study_versions"),
        sa.UniqueConstraint("study_id", "version", name="uq_study_versions_study_id_version"),
    )
