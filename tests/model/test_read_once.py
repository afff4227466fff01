"""A stored chart is read and encoded once, is opened only for studies that it may concern, and screens the same."""

import pickle
from dataclasses import dataclass, field, replace
from datetime import timedelta
from random import Random

import pytest

from agent.demo import SEED, STUDIES
from agent.demo.charts import generate_patient
from agent.studies.read import read_studies
from fhir_adapters.resources.chart import build_chart
from model.chart import Chart, Gap, Part
from model.learned.encoder.encoder import Encoder
from model.memory.pickles import dumps, loads
from model.memory.stored_chart import Additions
from model.plan.compile import compile_plan
from model.reading import stored_notes
from model.reading.chart import read_chart
from model.reading.meanings import Meanings
from model.reading.stored_notes import StoredNotes
from model.screener import Screener
from model.screening import Detail, Outcome
from model.study import Written
from tests.model.invented import TODAY, chart, dx, icd, lab, note, rx, study

GOUT = study(["Gout"], id="gout", conditions=("Gout",))
ASTHMA = study(["Asthma"], ["History of stroke"], id="asthma", conditions=("Asthma",))
DIABETES = study(["Type 2 diabetes", "Taking metformin"], id="diabetes", conditions=("Type 2 Diabetes",))
LUNG = study(["Stage IV non-small cell lung cancer", "EGFR mutation"], id="lung", conditions=("Lung Cancer",))
HEALTHY = study(["Healthy adults"], ["Asthma"], id="healthy", conditions=("Healthy",), healthy_volunteers=True)
WRITTEN = study(["Asthma"], id="written", conditions=("Registry",), population=(Written("gout"),))
CANCER_NOTE = "Stage IV lung adenocarcinoma, EGFR exon 19 deletion. Progressed on osimertinib in 03/2023."
RECORDS = [
    *(dx("Gout"), dx("Asthma", 400), dx("Stroke", -20), dx("Type 2 diabetes", -200), dx("Lung cancer"), icd("Q99.77")),
    *(rx("Metformin 500 mg"), rx("Allopurinol"), lab("HbA1c", 9.1, "%"), lab("Uric acid", 11, "mg/dL")),
    note(CANCER_NOTE, 30),
    note(CANCER_NOTE, 3),
    note("Sudden pain, redness and swelling of the big toe. Denies asthma. Her mother had diabetes."),
    note("Wheezing at night and short of breath. She had a stroke in 2011.", -10),
    note("Polyuria, thirst and weight loss. HbA1c was 8.4% last month.", 100),
]


@dataclass
class Shelved:
    """The simplest of stores, for one chart."""

    held: Chart
    shared: dict = field(default_factory=dict)
    kept: Additions = field(default_factory=Additions)
    additions: Additions = field(default_factory=Additions)
    opened: int = 0

    @property
    def digest(self):
        return repr(self.held)

    def chart(self):
        self.opened += 1
        return self.held

    def index(self):
        return self.kept.index

    def notes(self):
        return self.kept.notes

    def entries(self, keys):
        return {key: self.shared[key] for key in keys if key in self.shared}

    def screen(self, screener, studies, as_of=TODAY, detail=Detail.NEAR):
        self.additions, self.opened = Additions(), 0
        results, new = screener.screen(self, studies, as_of, detail), self.additions
        self.kept = Additions(new.index or self.kept.index, new.notes or self.kept.notes)
        self.shared |= new.entries | new.entries_of_studies
        return results


def restarted(screener):
    screener.forget()
    return Screener(screener.models, screener.vocabulary, screener.policy)


@pytest.mark.parametrize("seed", range(3))
def test_results_equal_those_from_scratch_as_charts_days_and_studies_change(screener, seed):
    random, studies = Random(seed), [GOUT, ASTHMA, DIABETES, LUNG, HEALTHY, WRITTEN]
    stored, day, outcomes, shut = Shelved(chart()), TODAY, set(), 0
    for _ in range(60):
        if random.random() < 0.3:
            gaps = [Gap(part, "lost") for part in (Part.NOTES, Part.DIAGNOSES) if random.random() < 0.1]
            stored.held = chart(*random.sample(RECORDS, random.randrange(6)), gaps=gaps)
        if random.random() < 0.3:
            day = TODAY + timedelta(days=random.choice([-50, 0, 9, 10, 20, 137, 138, 200]))
        chosen, detail = random.sample(studies, random.randint(1, 2)), random.choice([Detail.NEAR, *Detail])
        results = stored.screen(screener, chosen, day, detail)
        assert results == screener.screen(stored.held, chosen, day, detail)
        whole = screener.screen(stored.held, chosen, day, in_full=True)
        assert [(r.outcome, r.summary, r.lacking) for r in results] == [
            (r.outcome, r.summary, r.lacking) for r in whole
        ]
        outcomes |= {each.outcome for each in results}
        shut += not stored.opened
    assert outcomes >= {Outcome.CANDIDATE, Outcome.NOT_RELEVANT}
    assert shut > 5


def test_a_chart_is_opened_only_for_a_study_that_it_may_concern(screener):
    stored = Shelved(chart(dx("Asthma"), lab("HbA1c", 5.1, "%"), note("Wheezing is better. Lungs are clear.")))
    stored.screen(screener, [GOUT])
    assert {each.outcome for each in stored.screen(screener, [LUNG, DIABETES])} == {Outcome.NOT_RELEVANT}
    assert not stored.opened
    assert stored.screen(screener, [ASTHMA])[0].outcome == Outcome.CANDIDATE
    assert stored.opened == 1


def test_a_written_population_lists_a_patient_who_has_no_sign_of_the_subject(screener):
    assert screener.screen(chart(dx("Gout")), [WRITTEN], TODAY, Detail.LISTED)[0].outcome == Outcome.CANDIDATE


def test_another_process_reads_and_encodes_nothing_again_when_a_chart_gains_a_result(screener, monkeypatch):
    records = dx("Asthma"), note(CANCER_NOTE), note("She had a stroke in 2011. Wheezing at night.")
    stored, studies = Shelved(chart(*records)), [ASTHMA, LUNG, GOUT]
    first = stored.screen(restarted(screener), studies)
    assert [each.outcome for each in first] == [Outcome.EXCLUDED, Outcome.CANDIDATE, Outcome.NOT_RELEVANT]

    encoded, run = [], Encoder._run
    monkeypatch.setattr(Encoder, "_run", lambda self, how, texts: encoded.extend(texts) or run(self, how, texts))
    for module, name in ((stored_notes, "read_note"), (stored_notes, "found_in_note")):
        monkeypatch.setattr(module, name, lambda *_: pytest.fail("a note was read again"))
    resolve = screener.vocabulary.resolve
    monkeypatch.setattr(screener.vocabulary, "resolve", lambda fact: encoded.append(fact.text) or resolve(fact))
    monkeypatch.setattr("model.screener.plan_in_force", lambda *_: pytest.fail("a plan was drafted again"))
    stored.held = chart(*records, lab("Sodium", 140, "mmol/L"))
    stored.screen(restarted(screener), studies)
    assert set(encoded) == {"Sodium"}
    assert stored.additions.still_used is None


def test_the_vectors_of_a_note_that_has_left_the_chart_are_no_longer_used(screener):
    kept, gone = note("Wheezing at night"), note("Uses heroin daily")
    stored = Shelved(chart(kept, gone))
    stored.screen(screener, [ASTHMA])
    stored.held = chart(kept)
    stored.screen(screener, [ASTHMA])
    assert stored.additions.still_used == screener.models.ranker.keys_of([kept.text])


def test_stored_notes_read_as_they_did_at_first(vocabulary):
    demo = (generate_patient(SEED, number, TODAY, notes=True) for number in range(8))
    for made in [chart(*RECORDS), *(build_chart(each[0]["id"], each) for each in demo)]:
        first = StoredNotes(made, Meanings(vocabulary), "1", None)
        assert read_chart(made, vocabulary, TODAY, first) == (fresh := read_chart(made, vocabulary, TODAY))
        second = StoredNotes(made, Meanings(vocabulary), "1", content := first.new_content())
        assert read_chart(made, vocabulary, TODAY, second) == fresh
        assert second.new_content() is None
        assert StoredNotes(made, Meanings(vocabulary), "2", content).has_lost_text


def test_a_stored_plan_is_the_plan(vocabulary):
    with_set = replace(GOUT, concept_sets=(("joints", "gout, osteoarthritis"),), population=(Written('"joints"'),))
    for each in [*read_studies(str(STUDIES)), LUNG, with_set]:
        plan = compile_plan(each, vocabulary)
        assert not plan.problems
        assert loads(dumps(plan, vocabulary), vocabulary) == plan


@pytest.mark.parametrize("value", [print, timedelta(1), Screener, read_chart])
def test_a_store_can_hold_nothing_but_data(vocabulary, value):
    with pytest.raises(pickle.UnpicklingError, match="not among the things"):
        loads(pickle.dumps(value), vocabulary)
