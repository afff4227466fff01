"""COMPOSE under its paper's labelling, on invented enrolments in real trials.

An enrolled patient meets each inclusion and no exclusion. As many criteria of other trials are unknown.
"""

from collections import defaultdict
from dataclasses import replace
from random import Random

import numpy as np

from benchmarks.model_card.bench import Bench, markdown, record_length, spread
from model.drafters.rule import draft_rule
from model.learned.compose.design import DESIGNS
from model.learned.compose.wording import read_wordings
from model.learned.training.examples import Examples
from model.learned.training.labels import MET, NOT_MET, UNKNOWN, UNLABELLED
from model.learned.training.scoring import figures, predict
from model.plan.tree import Has, Not, walk
from model.study import Section, Study
from model.terminology.concept import Concept

TRIALS_A_KIND = 4
PATIENTS_A_TRIAL = 80
THRESHOLDS = (1.0, 0.9, 0.8, 0.7)
EPOCHS = 20  # the paper's
_HEADINGS = ("Design", "Accuracy", "AUROC", "AUPRC", *(f"Trial, {threshold:.0%}" for threshold in THRESHOLDS))
_BROKEN_DOWN = ("ours", "published", "blind")


def cohort(bench: Bench) -> tuple[Examples, Examples, list[Study]]:
    """The patients to train on, the 30% to test on, and the trial of each of those. Each split has a cohort."""
    random, kinds = Random(bench.split), defaultdict(list)
    for whole in bench.corpus.studies.values():
        study = replace(whole, criteria=tuple(criterion for criterion in whole.criteria if not criterion.is_limit))
        kind, phase = bench.groups(study)
        if 5 <= len(study.criteria) <= 25 and bench.disease(study) and phase != "No phase":
            kinds[kind].append(study)
    studies = [
        study for kind in sorted(kinds) for study in random.sample(kinds[kind], len(kinds[kind]))[:TRIALS_A_KIND]
    ]
    enrolled = [study for study in studies for _ in range(PATIENTS_A_TRIAL)]
    examples = _labelled(bench, studies, enrolled, random)
    criteria, patients = range(len(examples.wordings)), range(len(enrolled))
    held_out = [patient for patient in patients if patient % 10 < 3]
    training = replace(examples.part(criteria, [patient for patient in patients if patient % 10 >= 3]), breadth=2)
    return training, examples.part(criteria, held_out), [enrolled[patient] for patient in held_out]


def enrolment(bench: Bench) -> str:
    training, test, enrolled = cohort(bench)
    rows, shares = [], {}
    for name in DESIGNS:
        row, shares[name] = _measured(bench, name, training, test)
        rows.append(row)

    groups = defaultdict(list)
    for column, study in enumerate(enrolled):
        for group in enumerate((record_length(test.charts[column].visit_count), *bench.groups(study))):
            groups[group].append(column)
    breakdown = [
        (title, len(columns), *(spread((shares[name][:, columns] == 1).mean(axis=1)) for name in _BROKEN_DOWN))
        for (_, title), columns in sorted(groups.items())
    ]
    return "\n\n".join(
        [
            f"{len(set(enrolled))} trials, {len(test.wordings)} criteria; {len(training.charts)} patients to train on "
            f"and {len(test.charts)} held out. {bench.steps} steps and {bench.seeds} seeds each.",
            markdown(_HEADINGS, rows),
            markdown(("Trial accuracy at 100%", "Patients", "Ours", "As published", "Control"), breakdown),
        ]
    )


def longer(bench: Bench) -> str:
    """Ours alone, shown as many labelled pairs as the paper's epochs would show it."""
    training, test, _ = cohort(bench)
    blocks = (training.draw(np.random.default_rng(seed)) for seed in range(50))
    a_step = np.mean([(block.labels != UNLABELLED).sum() for block in blocks])
    steps = round(EPOCHS * (training.labels != UNLABELLED).sum() / a_step)
    row, _ = _measured(replace(bench, steps=steps, seeds=1), "ours", training, test)
    return f"{steps} steps, which equal the paper's {EPOCHS} epochs; one seed.\n\n{markdown(_HEADINGS, [row])}"


def _measured(bench: Bench, design: str, training: Examples, test: Examples) -> tuple[tuple[str, ...], np.ndarray]:
    """A row of figures, and [seeds, patients]: the share of each one's own criteria that were called right."""
    predictions = [predict(network, test, bench.encoder) for network in bench.trained(design, training)]
    shares = np.array([_share_right(probabilities, test.labels) for probabilities in predictions])
    runs = (figures(probabilities, test.labels) for probabilities in predictions)
    columns = zip(*((run.accuracy, run.micro_auroc, run.micro_auprc) for run in runs), strict=True)
    trials = (f"{(shares >= threshold).mean():.3f}" for threshold in THRESHOLDS)
    return (DESIGNS[design].title, *map(spread, columns), *trials), shares


def _labelled(bench: Bench, studies: list[Study], enrolled: list[Study], random: Random) -> Examples:
    criteria = [(study, criterion) for study in studies for criterion in study.criteria]
    maker = bench.corpus.people_maker(f"enrolment {random.random()}")
    labels = np.full((len(criteria), len(enrolled)), UNLABELLED, dtype=np.int8)
    for column, trial in enumerate(enrolled):
        others = [row for row, (study, _) in enumerate(criteria) if study is not trial]
        labels[random.sample(others, len(trial.criteria)), column] = UNKNOWN
        for row, (study, criterion) in enumerate(criteria):
            if study is trial:
                labels[row, column] = MET if criterion.section == Section.INCLUSION else NOT_MET
    wordings = read_wordings([criterion.text for _, criterion in criteria], bench.encoder, bench.vocabulary)
    wanted = {study.id: _wanted(bench, study) for study in studies}
    return Examples(wordings, [maker.person(wanted[study.id]).records for study in enrolled], labels)


def _wanted(bench: Bench, study: Study) -> list[Concept]:
    """Its disease, and what its inclusions ask for outright."""
    inclusions = (draft_rule(c, bench.vocabulary).rule for c in study.criteria if c.section == Section.INCLUSION)
    affirmed = (list(walk(rule)) for rule in inclusions if not any(isinstance(node, Not) for node in walk(rule)))
    named = [
        node.concept
        for nodes in affirmed
        for node in nodes
        if isinstance(node, Has) and node.concept.kind != "observation"
    ]
    return [*filter(None, [bench.disease(study)]), *named]


def _share_right(probabilities: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """For each patient, of their own trial's criteria."""
    own = (labels == MET) | (labels == NOT_MET)
    return (own & (probabilities.argmax(axis=-1) == labels)).sum(axis=0) / own.sum(axis=0)
