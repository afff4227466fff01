"""Everyday complaints that belong to an organ system's diseases, though an exclusion of those seldom means them."""

from model.terminology.concept import Concept

# Each with the families for which it may be too minor. Hay fever is no "respiratory disease" to most investigators,
# but it is surely an "allergic disease".
_MINOR = {
    "endocrine disease": ("polycystic ovary syndrome", "thyroid nodule"),
    "eye disease": ("dry eye", "refractive error"),
    "gastrointestinal disease": (
        "diverticulosis",
        "gastritis",
        "gastroesophageal reflux disease",
        "hemorrhoids",
        "hiatal hernia",
    ),
    "heart disease": ("mitral valve prolapse",),
    "kidney disease": ("kidney cyst",),
    "metabolic disease": ("hyperlipidemia", "prediabetes"),
    "neurological disorder": ("carpal tunnel syndrome", "migraine", "restless legs syndrome", "tension-type headache"),
    "respiratory disease": ("rhinitis", "sinusitis"),
    "cardiovascular disease": ("mitral valve prolapse", "varicose veins"),
}
MINOR = {f"diagnosis:{family}": {f"diagnosis:{name}" for name in names} for family, names in _MINOR.items()}


def is_minor_for(concept: Concept, family: Concept) -> bool:
    return not MINOR.get(family.id, set()).isdisjoint(concept.ancestors)
