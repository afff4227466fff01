"""One-off screens become runs: their patients and results move into the tables that runs use."""

import zlib
from datetime import UTC, date, datetime
from typing import Any

import msgspec
import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"

_OF_A_RUN = ("run_studies", "members", "changes", "jobs", "exported")


def upgrade() -> None:
    _let_a_run_have_no_cohort()
    _add_columns()
    screenings = _add_tables()
    op.execute(
        "INSERT INTO publish_locks (study, holder, until)"
        " SELECT id, publisher, publishing_until FROM studies WHERE publishing_until IS NOT NULL"
    )
    op.drop_column("studies", "publisher")
    op.drop_column("studies", "publishing_until")
    _rename_leaning_in_results()
    _move_one_off_results(screenings)
    for table in ("one_off_charts", "one_off_files", "one_off_results", "one_off_studies"):
        op.drop_table(table)


def _let_a_run_have_no_cohort() -> None:
    """SQLite makes the table anew, and dropping the old one deletes every row that refers to it."""
    set_aside = _OF_A_RUN if op.get_bind().dialect.name == "sqlite" else ()
    for table in set_aside:
        op.execute(f"CREATE TABLE aside_{table} AS SELECT * FROM {table}")
        op.execute(f"DELETE FROM {table}")
    with op.batch_alter_table("runs") as runs:
        runs.alter_column("cohort", existing_type=sa.Text(), nullable=True)
    for table in set_aside:
        op.execute(f"INSERT INTO {table} SELECT * FROM aside_{table}")
        op.drop_table(f"aside_{table}")


def _add_columns() -> None:
    op.add_column("runs", sa.Column("active_at", sa.DateTime()))
    op.add_column("runs", sa.Column("published", sa.Integer(), nullable=False, server_default="0"))
    op.add_column("members", sa.Column("is_done", sa.Boolean(), nullable=False, server_default=sa.false()))
    op.add_column("jobs", sa.Column("put_off_since", sa.DateTime()))
    op.add_column("patients", sa.Column("read_from", sa.Text(), nullable=False, server_default=""))
    op.add_column("passed_over", sa.Column("usual", sa.LargeBinary()))


def _add_tables() -> sa.Table:
    op.create_table(
        "listings",
        *_texts("source", "fingerprint"),
        sa.Column("read_at", sa.DateTime(), nullable=False),
        sa.Column("content", sa.LargeBinary()),
        sa.PrimaryKeyConstraint("source", name="pk_listings"),
    )
    op.create_table(
        "open_exports",
        *_texts("key", "state"),
        sa.Column("polled_at", sa.DateTime(), nullable=False),
        sa.PrimaryKeyConstraint("key", name="pk_open_exports"),
    )
    op.create_table(
        "publish_locks",
        *_texts("study"),
        sa.Column("holder", sa.Text()),
        sa.Column("until", sa.DateTime()),
        sa.PrimaryKeyConstraint("study", name="pk_publish_locks"),
    )
    op.create_table(
        "wordings",
        sa.Column("key", sa.Integer(), nullable=False),
        *_texts("digest"),
        sa.PrimaryKeyConstraint("key", name="pk_wordings"),
        sa.UniqueConstraint("digest", name="uq_wordings_digest"),
    )
    return op.create_table(
        "screenings",
        sa.Column("patient_key", sa.Integer(), nullable=False),
        sa.Column("wording", sa.Integer(), nullable=False),
        sa.Column("in_full", sa.Boolean(), nullable=False),
        sa.Column("outcome", sa.String(32), nullable=False),
        sa.Column("score", sa.Double(), nullable=False),
        sa.Column("screened_at", sa.DateTime(), nullable=False),
        *_texts("chart_digest", "screener", "answered_by"),
        sa.Column("as_of", sa.Date(), nullable=False),
        sa.Column("changes_on", sa.Date()),
        sa.Column("answers_due", sa.Date()),
        sa.Column("content", sa.LargeBinary()),
        sa.Column("answers", sa.LargeBinary()),
        sa.ForeignKeyConstraint(
            ["patient_key"], ["patients.key"], name="fk_screenings_patient_key", ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(["wording"], ["wordings.key"], name="fk_screenings_wording"),
        sa.PrimaryKeyConstraint("patient_key", "wording", name="pk_screenings"),
    )


def _rename_leaning_in_results() -> None:
    connection = op.get_bind()
    save = sa.text("UPDATE results SET content = :content WHERE study_id = :study AND patient_key = :key")
    stored = sa.text("SELECT study_id, content FROM results WHERE patient_key = :key AND content IS NOT NULL")
    for key in connection.scalars(sa.text("SELECT DISTINCT patient_key FROM results")).all():
        for study, content in connection.execute(stored, {"key": key}).all():
            connection.execute(save, {"content": _pack(_renamed(_unpack(content))), "study": study, "key": key})


def _move_one_off_results(screenings: sa.Table) -> None:
    """Each patient gets a row, by which `forget` and refusals reach their results."""
    connection, now = op.get_bind(), datetime.now(UTC).replace(tzinfo=None)
    op.execute("INSERT INTO wordings (digest) SELECT digest FROM one_off_studies ORDER BY key")
    renumbered = "SELECT old.key, new.key FROM one_off_studies old JOIN wordings new ON new.digest = old.digest"
    wordings = {old: new for old, new in connection.execute(sa.text(renumbered))}  # noqa: C416
    names = {address: name for address, name in connection.execute(sa.text("SELECT address, name FROM sources"))}  # noqa: C416
    patients = sa.Table("patients", sa.MetaData(), autoload_with=connection)
    blank = {each.name: each.type.python_type() for each in patients.c if not (each.nullable or each.primary_key)}
    stored = sa.text("SELECT fingerprint, screener, content FROM one_off_results WHERE source = :at AND fhir_id = :id")
    people = connection.execute(sa.text("SELECT source, fhir_id FROM one_off_results ORDER BY source, fhir_id"))
    for (source, id), address in {(names.get(at, at), id): at for at, id in people}.items():
        patient = patients.insert().values(blank | {"source": f"screen:{source}", "fhir_id": id})
        key = connection.execute(patient.returning(patients.c.key)).scalar_one()
        fingerprint, screener, content = connection.execute(stored, {"at": address, "id": id}).one()
        _, by_study = _unpack(content)
        rows = [
            {"patient_key": key, "wording": wordings[study], "in_full": in_full, "outcome": outcome}
            | {"chart_digest": fingerprint, "screener": screener, "screened_at": now, "answered_by": ""}
            | {"as_of": date.fromisoformat(as_of), "changes_on": changes_on and date.fromisoformat(changes_on)}
            | {"score": whole["score"], "content": _pack(_renamed(whole))}
            for study, (outcome, as_of, changes_on, in_full, _, whole) in by_study.items()
            if whole  # an outcome alone is of no use to newer rules
        ]
        if rows:
            connection.execute(screenings.insert(), rows)


def _renamed(screening: dict[str, Any]) -> dict[str, Any]:
    for judgment in screening.get("criteria", ()):
        if "leaning" in judgment:
            judgment["likely_verdict"] = judgment.pop("leaning")
    return screening


def _unpack(blob: bytes) -> Any:
    return msgspec.msgpack.decode(zlib.decompress(bytes(blob)[1:]))


def _pack(value: object) -> bytes:
    return b"\x01" + zlib.compress(msgspec.msgpack.encode(value), level=3)


def _texts(*names: str) -> list[sa.Column[str]]:
    return [sa.Column(name, sa.Text(), nullable=False) for name in names]
