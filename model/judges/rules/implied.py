"""What one record tells of another concept: whoever rejects a transplant has had one."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache

from model.judges.rules.record import Record, Stance
from model.terminology.concept import Concept
from model.terminology.datafiles import read_rows, values
from model.terminology.vocabulary import Vocabulary


def implications(concept: Concept, vocabulary: Vocabulary) -> Iterator[tuple[Concept, bool]]:
    """Each drug or procedure that a diagnosis tells of, and whether it surely does."""
    for id in sorted(concept.ancestors & _table().keys()):
        yield from ((vocabulary[other], is_sure) for other, is_sure in _table()[id])


def implied(records: list[Record], concept: Concept, *, is_sure: bool) -> list[Record]:
    """They give no date for it. A treatment that is only likely is as likely to go on while the diagnosis does."""
    return [
        replace(
            record,
            concept=concept,
            began=None,
            last=None if is_sure or "lasting" in concept.tags else record.last,
            historical=is_sure,
            active=False,
            goes_on=not is_sure,
            doubt=record.doubt or ("" if is_sure else f"is only implied by {record.concept.name}"),
        )
        for record in records
        if record.stance in (Stance.AFFIRMED, Stance.DOUBTED)
    ]


@cache
def _table() -> dict[str, list[tuple[str, bool]]]:
    return {
        f"diagnosis:{row['diagnosis']}": [
            (id, column == "surely") for column in ("surely", "likely") for id in values(row[column])
        ]
        for row in read_rows("implied")
    }
