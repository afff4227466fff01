"""Why a patient stands high on a list, in words. Like an explanation, a reason never quotes a note."""

from collections.abc import Sequence

from model.judges.population.relevance import Relevance
from model.judges.rules.wording import as_sentence
from model.screening import Basis, Judgment
from model.study import Section


def reasons_for(relevance: Relevance, criteria: Sequence[Judgment]) -> tuple[str, ...]:
    inclusions = [each for each in criteria if each.section == Section.INCLUSION and not each.for_person]
    exclusions = [each for each in criteria if each.section == Section.EXCLUSION and not each.for_person]
    met = sum(each.favourable and each.basis == Basis.RECORD for each in inclusions)
    cleared = sum(each.favourable and each.basis != Basis.MODEL for each in exclusions)
    suggested = sum(each.favourable and each.basis == Basis.MODEL for each in inclusions)
    reasons = [
        relevance.sign and as_sentence(relevance.sign),
        met and f"The record meets {met} of {len(inclusions)} inclusion criteria.",
        suggested and f"The models suggest that {suggested} more {'is' if suggested == 1 else 'are'} met.",
        cleared and f"{cleared} of {len(exclusions)} exclusion criteria are cleared.",
    ]
    return tuple(reason for reason in reasons if isinstance(reason, str) and reason)
