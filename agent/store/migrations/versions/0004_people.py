"""Lasting sources, persons and refusals, and what the write server was last seen to hold."""

import hashlib
import zlib
from datetime import UTC, datetime

import msgspec
import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"

_CLOSED_CHART_BYTES = 400  # a withheld chart holds only an id and a reason
_KINDS = {"On the site's research opt-out list": "list", "The chart is restricted": "label"}


def upgrade() -> None:
    _add_columns()
    refusals = _add_tables()
    # Every chart is read once more, so that its links and refusals are known.
    op.execute("UPDATE patients SET watermark = NULL")
    # An unfinished run has read its members' refusals itself, or has yet to read their charts.
    op.execute(
        "UPDATE patients SET checked_at = (SELECT max(started_at) FROM runs JOIN members ON run_id = runs.id"
        " WHERE patient_key = patients.key AND ended_at IS NULL AND charts_of_run IS NULL)"
    )
    known = op.get_bind().execute(sa.text("SELECT key, mrn FROM patients WHERE mrn != ''")).all()
    if digests := [{"key": key, "digest": _digest(mrn)} for key, mrn in known]:
        op.get_bind().execute(sa.text("UPDATE patients SET mrn_digest = :digest WHERE key = :key"), digests)
    _keep_refusals(refusals)


def _add_columns() -> None:
    for name in ("mrn_digest", "twin"):
        op.add_column("patients", sa.Column(name, sa.Text(), nullable=False, server_default=""))
    for name in ("withheld", "deceased"):
        op.add_column("patients", sa.Column(name, sa.Boolean(), nullable=False, server_default=sa.false()))
    for name in ("checked_at", "consents_read_at"):
        op.add_column("patients", sa.Column(name, sa.DateTime()))
    for name in ("made_for", "seen_status"):
        op.add_column("outbox", sa.Column(name, sa.Text(), nullable=False, server_default=""))
    op.add_column("outbox", sa.Column("seen", sa.Text()))
    op.add_column("outbox", sa.Column("seen_updated", sa.DateTime()))


def _add_tables() -> sa.Table:
    op.create_table(
        "sources",
        *_texts("address", "name"),
        sa.Column("moved_at", sa.DateTime()),
        sa.Column("offers_consents", sa.Boolean(), nullable=False),
        sa.PrimaryKeyConstraint("address", name="pk_sources"),
    )
    op.create_table(
        "links",
        *_texts("source", "patient", "type", "other"),
        sa.PrimaryKeyConstraint("source", "patient", "type", "other", name="pk_links"),
    )
    op.create_index("ix_links_source_other", "links", ["source", "other"])
    op.create_table(
        "merges",
        *(sa.Column(name, sa.Integer(), nullable=False) for name in ("key", "retired_key", "survivor_key")),
        sa.Column("moves", sa.LargeBinary(), nullable=False),
        *(
            sa.ForeignKeyConstraint([name], ["patients.key"], name=f"fk_merges_{name}", ondelete="CASCADE")
            for name in ("retired_key", "survivor_key")
        ),
        sa.PrimaryKeyConstraint("key", name="pk_merges"),
        sa.UniqueConstraint("retired_key", name="uq_merges_retired_key"),
    )
    op.create_index("ix_merges_survivor_key", "merges", ["survivor_key"])
    op.create_table("erasures", *_texts("patient"), sa.PrimaryKeyConstraint("patient", name="pk_erasures"))
    op.create_table(
        "site_name",
        sa.Column("key", sa.Integer(), nullable=False, autoincrement=False),
        *_texts("name"),
        sa.PrimaryKeyConstraint("key", name="pk_site_name"),
    )
    op.create_table(
        "publish_failures",
        *_texts("study_id", "error"),
        sa.Column("since", sa.DateTime(), nullable=False),
        sa.ForeignKeyConstraint(["study_id"], ["studies.id"], name="fk_publish_failures_study_id"),
        sa.PrimaryKeyConstraint("study_id", name="pk_publish_failures"),
    )
    op.execute("DELETE FROM one_off_files")  # a cache of files, whose charts do not say what showed a refusal
    op.execute("DELETE FROM one_off_charts")
    op.add_column("one_off_charts", sa.Column("twins", sa.Text(), nullable=False, server_default=""))
    refusals = op.create_table(
        "refusals",
        *_texts("patient", "record_digest", "record", "twin", "reason"),
        sa.Column("kind", sa.String(32), nullable=False),
        sa.Column("since", sa.Date()),
        sa.Column("noted_at", sa.DateTime(), nullable=False),
        sa.PrimaryKeyConstraint("patient", "kind", "record_digest", name="pk_refusals"),
    )
    op.create_index("ix_refusals_twin", "refusals", ["twin"])
    return refusals


def _keep_refusals(refusals: sa.Table) -> None:
    """Which record showed each was not kept, so it stands until a whole reading shows none."""
    connection = op.get_bind()
    small = (
        "SELECT key, source, fhir_id, content FROM patients JOIN charts ON patient_key = key WHERE length(content) < :n"
    )
    for key, source, fhir_id, content in connection.execute(sa.text(small), {"n": _CLOSED_CHART_BYTES}).all():
        chart = msgspec.msgpack.decode(zlib.decompress(bytes(content)[1:]))
        if reason := chart.get("withheld"):
            connection.execute(
                sa.text("UPDATE patients SET withheld = :yes WHERE key = :key"), {"yes": True, "key": key}
            )
            row = {
                "patient": _digest((source, fhir_id)),
                "kind": _KINDS.get(reason, "consent"),
                "reason": reason,
                "noted_at": datetime.now(UTC).replace(tzinfo=None),
            }
            connection.execute(refusals.insert().values(**row, record_digest="", record="", twin=""))


def _digest(value: object) -> str:
    return hashlib.sha256(msgspec.msgpack.encode(value)).hexdigest()[:32]


def _texts(*names: str) -> list[sa.Column[str]]:
    return [sa.Column(name, sa.Text(), nullable=False) for name in names]
