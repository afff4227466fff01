"""Plays back a large model's rules for 200 registry criteria that the grammar did not understand.

Each goes through the product's own checks. A model's judgment of each accepted rule is recorded beside it. The
criteria are those of the recording. With none, they are drawn afresh: one from each study, in the order of a hash.
"""

from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from itertools import islice
from pathlib import Path

from agent.language_model.server import ChatServer
from agent.language_model.settings import LanguageModelSettings
from agent.studies.read import read_studies
from benchmarks.language_model.sets import RECORDED, digest, read_lines
from benchmarks.pages import DOCS, fill, markdown
from benchmarks.set_aside import PARTS, is_set_aside
from model.drafters.language_model import draft_rules, is_unread
from model.drafters.rule import draft_rule
from model.study import Study
from model.terminology.vocabulary import Vocabulary, load_vocabulary
from tests.chat_server import Asked, MockChat

_CRITERIA = 200
_ROWS = {
    "**Usable**": ("whole", "part", "for a person"),
    "Usable, and says all of the criterion": ("whole",),
    "Usable, with a part marked as not understood": ("part",),
    "Usable, and rightly for a person or asking nothing": ("for a person",),
    "**Wrong**": ("wrong",),
    "Too little: it leaves to a person what a chart could say": ("too little",),
    "Missing: the product dropped it": ("no rule",),
    "Not judged: the product refused it when it was recorded": ("not judged",),
    "Not asked for: the study no longer has that criterion": ("gone",),
}


def report(data: Path, *, is_scored: bool) -> list[dict]:
    vocabulary = load_vocabulary()
    studies = {study.id: study for study in read_studies(str(data / "registry" / "studies-v2.jsonl.gz"))}
    missed, rows = [], []
    with MockChat() as chat, closing(ChatServer(LanguageModelSettings(url=chat.url, name="replay"))) as server:
        for case in read_lines(RECORDED / "drafting.jsonl") or list(islice(_drawn(studies, vocabulary), _CRITERIA)):
            study, replies = studies[case["study"]], iter(case["replies"])
            index = next((i for i, each in enumerate(study.criteria) if digest(each.text) == case["criterion"]), None)
            if index is None:
                rows.append((is_set_aside(study.id), "gone"))
                continue

            def play(asked: Asked, case: dict = case, replies: Iterator[dict] = replies) -> dict | str:
                if reply := next(replies, None):
                    return {"rules": [{"number": number, "rule": reply["rule"]} for number in asked.criteria()]}
                missed.append(case | {"request": digest(asked.instructions, asked.text), "text": asked.text})
                return "No answer is recorded."

            chat.model = play
            written = draft_rules(study, [index], server, vocabulary).written
            judged = {reply["rule"]: reply.get("judged", "not judged") for reply in case["replies"]}
            rows.append((is_set_aside(study.id), judged[written[index]] if written else "no rule"))
    print(f"Requests with no recorded answer: {len(missed)}")
    if is_scored:
        print(table := _table(rows))
        fill(DOCS / "language-model.md", "drafting", table)
    return missed


def _table(rows: list[tuple[bool, str]]) -> str:
    parts = [Counter(judged for aside, judged in rows if aside in sides) for sides in PARTS.values()]
    lines = [
        (
            words,
            *(
                f"{count} ({count / part.total():.1%})"
                for part in parts
                for count in [sum(map(part.__getitem__, kinds))]
            ),
        )
        for words, kinds in _ROWS.items()
        if any(parts[0][kind] for kind in kinds)
    ]
    return markdown(
        ("The rule is", *map(str.capitalize, PARTS)), [*lines, ("Criteria", *(each.total() for each in parts))]
    )


def _drawn(studies: dict[str, Study], vocabulary: Vocabulary) -> Iterator[dict]:
    for id in sorted(studies, key=digest):
        criteria = sorted(studies[id].criteria, key=lambda each: digest(each.text))
        if found := next((each for each in criteria if is_unread(draft_rule(each, vocabulary))), None):
            yield {"study": id, "criterion": digest(found.text), "replies": []}
