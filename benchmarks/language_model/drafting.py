"""Plays back a large model's rules for 200 registry criteria that the grammar did not understand.

Each goes through the product's own checks. What the model then made of the accepted rule is recorded beside it. The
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
from benchmarks.language_model.sets import PARTS, RECORDED, digest, is_set_aside, read_lines
from model.drafters.language_model import draft_rules, is_unread
from model.drafters.rule import draft_rule
from model.study import Study
from model.terminology.vocabulary import Vocabulary, load_vocabulary
from tests.chat_server import Asked, MockChat

_CRITERIA = 200


def report(data: Path, *, is_scored: bool) -> list[dict]:
    vocabulary = load_vocabulary()
    studies = {study.id: study for study in read_studies(str(data / "registry" / "studies-v2.jsonl.gz"))}
    missed, rows = [], []
    with MockChat() as chat, closing(ChatServer(LanguageModelSettings(url=chat.url, name="replay"))) as server:
        for case in read_lines(RECORDED / "drafting.jsonl") or list(islice(_drawn(studies, vocabulary), _CRITERIA)):
            study, replies = studies[case["study"]], iter(case["replies"])
            index = next((i for i, each in enumerate(study.criteria) if digest(each.text) == case["criterion"]), None)

            def play(asked: Asked, case: dict = case, replies: Iterator[dict] = replies) -> dict | str:
                if reply := next(replies, None):
                    return {"rules": [{"number": number, "rule": reply["rule"]} for number in asked.criteria()]}
                missed.append(case | {"request": digest(asked.instructions, asked.text), "text": asked.text})
                return "No answer is recorded."

            chat.model = play
            written = draft_rules(study, [] if index is None else [index], server, vocabulary).written
            judged = {reply["rule"]: reply.get("judged", "not judged") for reply in case["replies"]}
            rows.append((is_set_aside(study.id), judged[written[index]] if written else "no rule"))
    print(f"requests with no recorded answer: {len(missed)}")
    for part, sides in PARTS.items() if is_scored else ():
        counts = Counter(judged for aside, judged in rows if aside in sides)
        print(f"{part}, {counts.total()} criteria: {dict(counts.most_common())}")
    return missed


def _drawn(studies: dict[str, Study], vocabulary: Vocabulary) -> Iterator[dict]:
    for id in sorted(studies, key=digest):
        criteria = sorted(studies[id].criteria, key=lambda each: digest(each.text))
        if found := next((each for each in criteria if is_unread(draft_rule(each, vocabulary))), None):
            yield {"study": id, "criterion": digest(found.text), "replies": []}
