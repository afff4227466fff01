"""The note of one visit, in one of several styles."""

from datetime import date
from random import Random

from agent.demo.catalog import assays, table
from agent.demo.story import Problem, Stay, Story


def write_note(story: Story, stay: Stay, random: Random) -> str:
    writer = _Writer(story, stay, random)
    sections = {
        "story": [" ".join(writer.present_illness())],
        "history": writer.history(),
        "drugs": writer.drugs(),
        "allergies": [f"{name} ({reaction})" for name, reaction in story.allergies.items()] or ["NKDA"],
        "family": [writer.family()] if random.random() < 0.6 else [],
        "social": [f"{writer.say('social')} {writer.smoking()}"] if random.random() < 0.6 else [],
        "results": writer.results(),
        "plan": writer.plan(),
    }
    headings = random.choice(table("phrases")["headings"])
    return "\n\n".join("\n".join([headings[name], *lines]) for name, lines in sections.items() if lines) + "\n"


class _Writer:
    """Says only what had happened by the day of the visit."""

    def __init__(self, story: Story, stay: Stay, random: Random) -> None:
        self._story, self._stay, self._random = story, stay, random
        self._phrases = table("phrases")
        self._known = [problem for problem in story.problems.values() if problem.began <= stay.day]
        self._current = [problem for problem in self._known if not problem.ended or problem.ended > stay.day]
        self._bullet = random.choice(["- ", "* ", ""])

    def say(self, kind: str, on: date | None = None, **words: object) -> str:
        day, female = on or self._stay.day, self._story.sex == "female"
        sentence = self._pick(kind).format(
            He="She" if female else "He",
            his="her" if female else "his",
            person="woman" if female else "man",
            count=self._random.randint(2, 6),
            year=day.year,
            month=f"{day:%B}",
            day=self._random.choice([day.isoformat(), f"{day:%m/%d/%Y}", f"{day:%B} {day.day}, {day.year}"]),
            **words,
        )
        return sentence if kind == "result" else sentence[0].upper() + sentence[1:]

    def present_illness(self) -> list[str]:
        admitted_for = self._stay.admitted_for
        chief = [admitted_for] if admitted_for else self._some(self._current, 3)
        opening = "opening_admitted" if admitted_for else "opening" if chief else "opening_well"
        *others, last = [self._name(problem) for problem in chief] or [""]
        problems = f"{', '.join(others)} and {last}" if others else last
        sentences = [self.say(opening, name=self._story.given, age=self._story.age(self._stay.day), problems=problems)]
        symptoms = [symptom for problem in chief for symptom in problem.illness.symptoms]
        if symptoms:
            sentences.append(self.say("symptom", symptom=self._random.choice(symptoms)))
        symptom, other = self._random.sample(self._phrases["symptoms"], 2)
        sentences += [self.say("denial", symptom=symptom, other=other), self.say("course")]
        if self._random.random() < 0.5:
            sentences.append(self.say("absent", illness=self._pick("never")))
        return sentences

    def history(self) -> list[str]:
        lines = [
            self.say("history" if problem in self._current else "past", problem.began, illness=self._name(problem))
            for problem in self._known
        ]
        done = [event for event in self._story.procedures if event.began <= self._stay.day]
        lines += [self.say("procedure", event.began, procedure=event.name) for event in done]
        return [self._bullet + line for line in lines]

    def drugs(self) -> list[str]:
        day = self._stay.day
        taken = [drug for drug in self._story.drugs.values() if drug.began <= day <= (drug.ended or day)]
        return [self._bullet + drug.name for drug in taken]

    def family(self) -> str:
        relative, age = self._pick("relatives"), self._random.randint(48, 82)
        return self.say("family", relative=relative, Relative=relative, illness=self._pick("familial"), age=age)

    def smoking(self) -> str:
        return self.say("smoker" if "smoking" in self._story.problems else "nonsmoker")

    def results(self) -> list[str]:
        values = self._stay.results
        lines = [f"BP {values['systolic']}/{values['diastolic']} mmHg."]
        for name, value in values.items():
            assay = assays()[name]
            if assay.words and (not assay.loinc or self._random.random() < 0.45):
                written = assay.grades[int(value) - 1] if assay.grades else f"{value} {assay.written}".strip()
                lines.append(
                    self.say("result", test=self._random.choice(assay.words), value=written.replace(" %", "%"))
                )
        return lines

    def plan(self) -> list[str]:
        lines = []
        for number, problem in enumerate(self._some(self._current, 4), 1):
            assessment = self.say("assessment", illness=self._name(problem))
            lines.append(f"{number}. {assessment} {self._random.choice(problem.illness.plans or [''])}".strip())
        return [*lines, self.say("advice", symptom=self._pick("symptoms"))]

    def _some(self, problems: list[Problem], most: int) -> list[Problem]:
        return self._random.sample(problems, min(most, len(problems)))

    def _name(self, problem: Problem) -> str:
        return self._random.choice(problem.illness.words)

    def _pick(self, kind: str) -> str:
        return str(self._random.choice(self._phrases[kind]))
