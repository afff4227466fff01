"""Trains COMPOSE on a site's own labels, and compares it with the model in use on patients that neither has seen."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from random import Random

import numpy as np

from agent.settings import Settings
from agent.training.stored_labels import SiteLabels
from agent.training.versions import checkpoint_in_use, trained_folder
from model.errors import InputError
from model.judges.suggestions import Calibrator
from model.learned.compose.checkpoint import Checkpoint
from model.learned.compose.network import load_network
from model.learned.encoder.cache import Encoders
from model.learned.encoder.encoder import Encoder
from model.learned.training.concepts import Concepts
from model.learned.training.devices import training_device
from model.learned.training.examples import Examples
from model.learned.training.labels import UNLABELLED
from model.learned.training.pairing import pair_up
from model.learned.training.scoring import Figures, figures, predict
from model.learned.training.splits import Split
from model.learned.training.statements import Statement, StatementMaker
from model.learned.training.trainer import OnStep, Plan, train, write_checkpoint
from model.terminology.vocabulary import Vocabulary

LEAST_PATIENTS = 20
GENERATED_A_STEP = 10
MOST_GENERATED = 20_000


@dataclass(frozen=True, slots=True)
class Measured:
    checkpoint: Checkpoint
    all_labels: Figures
    given_labels: Figures  # enrolments and staff's verdicts alone


@dataclass(frozen=True, slots=True)
class Comparison:
    held_out: int
    in_use: Measured
    new: Measured


def train_on_site(
    site: SiteLabels,
    settings: Settings,
    vocabulary: Vocabulary,
    plan: Plan,
    *,
    encoder_name: str,
    calibrator: Calibrator | None = None,
    on_step: OnStep,
) -> Comparison:
    """It goes on from the model in use if that has the same encoder and design, and else starts afresh.

    The new checkpoint carries `calibrator`, or else the one in use.
    """
    training = [key for key in site.people if Split.of(str(key)) == Split.TRAINING]
    held_out = [key for key in site.people if Split.of(str(key)) != Split.TRAINING]
    if not (site.statements and training and held_out) or len(site.people) < LEAST_PATIENTS:
        raise InputError(
            f"Training needs a stored study and at least {LEAST_PATIENTS} stored charts, and there are "
            f"{len(site.people)} charts. Add a study and a cohort, then `trialsieve run`."
        )
    encoders, in_use = Encoders(settings.models), checkpoint_in_use(settings)
    encoder = encoders.named(encoder_name)
    if (in_use.provenance.encoder_fingerprint, in_use.provenance.design) == (encoder.files.fingerprint, plan.design):
        plan = replace(plan, start=in_use)

    generated = _generated(site, training, vocabulary, plan)
    repeats = max(1, len(generated) // len(site.statements))  # the site's own criteria make half of what is drawn
    examples = _examples(site, training, encoder, vocabulary, repeats=repeats, more=generated)
    folder, device = trained_folder(settings), training_device(settings.models)
    network = train(examples, encoder, plan, device=device, state=folder / "unfinished.pt", on_step=on_step)

    data = (
        f"{len(training)} of a site's charts, {len(site.statements)} of its criteria and {len(generated)} generated "
        f"ones; labelled by rules, and by those of {site.enrolments} enrolments and {site.verdicts} staff verdicts "
        "that concern these charts"
    )
    carried = calibrator.as_json() if calibrator else in_use.provenance.calibrator
    written = write_checkpoint(
        folder / "new.partial", network, plan, encoder, data=data, tables=vocabulary.version, calibrator=carried
    )
    new = Checkpoint.read(written.path.replace(folder / f"{written.version}.safetensors"))
    before, after = (_measure(each, each.encoder(encoders), site, held_out, vocabulary) for each in (in_use, new))
    return Comparison(len(held_out), before, after)


def _generated(site: SiteLabels, keys: Sequence[int], vocabulary: Vocabulary, plan: Plan) -> list[Statement]:
    """Criteria about what the site's patients have, so that a few studies do not crowd out all other wording."""
    held = Counter(vocabulary[id] for key in keys for id in site.people[key].holds)
    concepts = Concepts(held, held)
    maker = StatementMaker(vocabulary, concepts, site.statements, Random(plan.seed))
    return [
        maker.statement() for _ in range(min(MOST_GENERATED, GENERATED_A_STEP * plan.steps) if concepts.kinds else 0)
    ]


def _examples(
    site: SiteLabels,
    keys: Sequence[int],
    encoder: Encoder,
    vocabulary: Vocabulary,
    *,
    repeats: int = 1,
    more: Sequence[Statement] = (),
) -> Examples:
    """People's labels replace the rules', and are shown more often."""
    examples = pair_up([*site.statements * repeats, *more], [site.people[key] for key in keys], encoder, vocabulary)
    given = np.tile(_given(site, keys), (repeats, 1))
    np.copyto(examples.labels[: len(given)], given, where=given != UNLABELLED)
    shown = [
        np.flatnonzero(row != UNLABELLED).tolist() or hard for row, hard in zip(given, examples.hard, strict=False)
    ]
    return replace(examples, hard=[*shown, *examples.hard[len(given) :]])


def _given(site: SiteLabels, keys: Sequence[int]) -> np.ndarray:
    labels = np.full((len(site.statements), len(keys)), UNLABELLED, dtype=np.int8)
    columns = {key: column for column, key in enumerate(keys)}
    for (row, key), label in site.given.items():
        if key in columns:
            labels[row, columns[key]] = label
    return labels


def _measure(
    checkpoint: Checkpoint, encoder: Encoder, site: SiteLabels, keys: Sequence[int], vocabulary: Vocabulary
) -> Measured:
    examples = _examples(site, keys, encoder, vocabulary)
    probabilities = predict(load_network(checkpoint, encoder.width), examples, encoder)
    return Measured(checkpoint, figures(probabilities, examples.labels), figures(probabilities, _given(site, keys)))
