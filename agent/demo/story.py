"""What happened to one invented patient. The coded records and the notes are both written from it, so they agree."""

from dataclasses import dataclass, field
from datetime import date, timedelta
from random import Random

from agent.demo.catalog import Illness, Treatment, assays, illnesses, table
from model.chart import Sex

_DEATH_CHANCE = 0.015
_FOLLOWED_CHANCE = 0.9  # that a test is done at a visit, if an illness calls for it


@dataclass(frozen=True)
class Event:
    """A drug or a procedure."""

    name: str
    began: date
    ended: date | None = None


@dataclass(frozen=True)
class Problem:
    illness: Illness
    code: str
    began: date
    ended: date | None


@dataclass(frozen=True)
class Stay:
    """A clinic visit, or an admission for one problem."""

    day: date
    results: dict[str, float]
    admitted_for: Problem | None = None


@dataclass
class Story:
    given: str
    family: str
    sex: Sex
    born: date
    died: date | None = None
    problems: dict[str, Problem] = field(default_factory=dict)
    drugs: dict[str, Event] = field(default_factory=dict)
    procedures: list[Event] = field(default_factory=list)
    allergies: dict[str, str] = field(default_factory=dict)  # the reaction to each substance
    stays: list[Stay] = field(default_factory=list)
    appointment: date | None = None

    def age(self, day: date) -> int:
        return day.year - self.born.year - ((day.month, day.day) < (self.born.month, self.born.day))


def invent(random: Random, as_of: date) -> Story:
    people = table("people")
    sex: Sex = random.choice(["female", "male"])
    age = random.triangular(17, 92, 68)
    story = Story(random.choice(people[sex]), random.choice(people["family"]), sex, _before(as_of, age * 365.25))
    _fall_ill(story, random, as_of, age)
    for substance in random.sample(people["allergens"], random.choices([0, 1, 2], [70, 24, 6])[0]):
        story.allergies[substance] = random.choice(people["reactions"])
    _attend(story, random, as_of)
    if random.random() < _DEATH_CHANCE + sum(problem.illness.fatal for problem in story.problems.values()):
        events: list[Problem | Event] = [*story.problems.values(), *story.drugs.values(), *story.procedures]
        last = max([story.stays[-1].day, *(event.ended or event.began for event in events)])
        story.died = min(as_of, last + timedelta(random.randint(4, 20)))
    elif random.random() < 0.6:
        story.appointment = as_of + timedelta(random.randint(1, 45))
    return story


def _fall_ill(story: Story, random: Random, as_of: date, age: float) -> None:
    for name, illness in illnesses().items():
        if illness.sex not in (None, story.sex) or not illness.ages[0] <= age <= illness.ages[1]:
            continue
        chance = max([illness.chance, *(each for other, each in illness.given.items() if other in story.problems)])
        if random.random() >= chance or any(other in story.problems for other in illness.unless):
            continue
        began = _before(as_of, random.randint(*illness.since))
        ended = began + timedelta(illness.lasts) if illness.lasts else None
        story.problems[name] = Problem(illness, random.choice(list(illness.codes)), began, ended)
        for drug in _drawn(illness.drugs, random):
            event = _prescribed(drug, story.problems[name], random, as_of)
            story.drugs.setdefault(event.name, event)
        for procedure in _drawn(illness.procedures, random):
            done = began + timedelta(random.randint(0, 1 if illness.admitted else 7))
            story.procedures.append(Event(random.choice(procedure.any), done))


def _drawn(treatments: list[Treatment], random: Random) -> list[Treatment]:
    return [treatment for treatment in treatments if random.random() < treatment.chance]


def _prescribed(drug: Treatment, problem: Problem, random: Random, as_of: date) -> Event:
    name, since = random.choice(drug.any), (as_of - problem.began).days
    if drug.days is None:  # an ongoing drug was last renewed within the year
        return Event(name, _before(as_of, min(since, random.randint(20, 300))))
    began = problem.began + timedelta(0 if problem.ended else random.randint(10, 24))
    return Event(name, began, began + timedelta(drug.days))


def _attend(story: Story, random: Random, as_of: date) -> None:
    """Each test has a level of the patient's own, and a trend that leads up to it."""
    levels = {name: assay.usual for name, assay in assays().items()}
    followed: set[str] = set()
    for problem in story.problems.values():
        levels |= problem.illness.labs
        followed |= problem.illness.labs.keys()
    courses = {name: (random.gauss(mean, sd), random.gauss(0, sd / 3), sd / 5) for name, (mean, sd) in levels.items()}

    def results(day: date) -> dict[str, float]:
        values = {}
        for name, assay in assays().items():
            if random.random() < max(assay.chance, _FOLLOWED_CHANCE * (name in followed)):
                level, yearly, noise = courses[name]
                value = random.gauss(level - yearly * min((as_of - day).days / 365, 3), noise)
                values[name] = min(max(value, assay.bounds[0]), assay.bounds[1])
        if "egfr" in values:
            values["creatinine"] = _creatinine(values["egfr"], story.age(day), story.sex)
        return {name: round(value, assays()[name].digits or None) for name, value in values.items()}

    days_ago = random.randint(5, 60) if random.random() < 0.85 else random.randint(100, 600)
    for _ in range(random.randint(2, 4) + len(story.problems) // 3):
        story.stays.append(Stay(day := _before(as_of, days_ago), results(day)))
        days_ago += random.randint(70, 220)
    story.stays += [Stay(p.began, results(p.began), p) for p in story.problems.values() if p.illness.admitted]
    story.stays.sort(key=lambda stay: stay.day)


def _creatinine(egfr: float, age: int, sex: Sex) -> float:
    """The CKD-EPI 2021 equation, solved for creatinine on its upper branch."""
    knee, factor = (0.7, 1.012) if sex == "female" else (0.9, 1.0)
    return float(knee * (egfr / (142 * 0.9938**age * factor)) ** (-1 / 1.2))


def _before(day: date, days: float) -> date:
    return day - timedelta(round(days))
