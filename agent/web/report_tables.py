"""The reports as tables to download."""

from collections.abc import Iterator
from datetime import date

from agent.reports.enrolment import GROUPS, EnrolmentReport
from agent.reports.feasibility import Feasibility
from agent.reports.small_counts import SMALLEST, masked
from agent.web.downloads import Cell, Table

_MASKING = f"Counts under {SMALLEST} are not shown, and the others are rounded to the nearest 5."


def enrolment_table(report: EnrolmentReport, title: str, today: date, *, exact: bool) -> Table:
    """Unless `exact`, a rare reason or language is not even named, since that alone says that someone has it."""

    def shown(count: int) -> Cell:
        return count if exact else masked(count)

    def named(count: int) -> bool:
        return exact or count >= SMALLEST

    def flow() -> Iterator[list[Cell]]:
        for box in report.flow:
            yield [box.title, None, None, shown(box.count)]
            yield from ([box.title, aside, None, shown(count)] for aside, count in box.asides)
            if box.waiting:
                yield [box.title, "Still at this step", None, shown(box.waiting)]
            for loss in box.losses:
                yield [box.title, loss.title, None, shown(loss.count)]
                yield from ([box.title, loss.title, why, shown(count)] for why, count in loss.reasons if named(count))

    table: Table = [[title, today, None if exact else _MASKING], [], ["Step", "Then", "Reason", "Patients"], *flow()]
    table += [[], ["Up to", "Enrolled", "Planned"], *([m.end, shown(m.enrolled), m.planned] for m in report.months)]
    table += [[], ["Trait", "Value", *GROUPS.values()], ["All", None, *map(shown, report.sizes)]]
    for trait, rows in report.traits.items():
        table += ([trait, value, *map(shown, counts)] for value, counts in rows.items() if named(counts[0]))
    return table


def feasibility_table(report: Feasibility) -> Table:
    table: Table = [[report.title, report.as_of, _MASKING], [], ["Patients", "Possible", "Certain"]]
    table.append([f"In the cohort {report.cohort}", masked(report.screened)])
    table += ([row.title, masked(row.possible), masked(row.certain)] for row in (*report.rows, *report.yearly))
    return table
