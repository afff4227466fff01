"""`trialsieve study show`: each criterion beside what was understood of it."""

from typing import TYPE_CHECKING

from agent.cli.console import printable
from model.study import Study

if TYPE_CHECKING:
    from model.terminology.vocabulary import Vocabulary


def print_study(study: Study, vocabulary: "Vocabulary") -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    from model.plan.compile import draft_rule

    table = Table("", *(Column(name, ratio=1, overflow="fold") for name in ("Criterion", "Understood as")))
    table.box, table.expand, table.pad_edge = box.SIMPLE_HEAD, True, False
    parsed = [draft_rule(criterion, vocabulary) for criterion in study.criteria]
    for number, (criterion, read) in enumerate(zip(study.criteria, parsed, strict=True), 1):
        text = "\n".join(map(printable, criterion.text.splitlines()))
        style = "dim" if read.for_person else "" if read.understood else "yellow"
        table.add_row(Text(f"{number:>2} {criterion.section}"), Text(text), Text(printable(read.in_words), style))
    for_person = sum(read.for_person for read in parsed)
    understood = sum(read.understood and not read.for_person for read in parsed)

    console = Console(width=None if Console().is_terminal else 200)
    console.print(Text.assemble((printable(study.id), "bold"), "  ", printable(study.title)))
    if study.conditions:
        console.print(Text(printable(f"Conditions: {'; '.join(study.conditions)}")))
    console.print(table)
    rest = len(parsed) - understood - for_person
    console.print(Text(f"{understood} understood in full, {rest} in part or not at all, {for_person} for a person.\n"))
