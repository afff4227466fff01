"""The patterns for a marker's name, and for the words before and after it."""

import re

from model.chart import Comparator
from model.reading.tumours.genes import CHANGE, NAME
from model.reading.tumours.history import Alteration

_KINDS = {
    Alteration.INSERTION: r"insertions?|ins|duplications?",
    Alteration.DELETION: r"deletions?|del",
    Alteration.FUSION: r"fusions?|rearrangements?|translocations?",
    Alteration.AMPLIFICATION: r"(?:co-?)?amplifications?|amp|copy[\s-]number gain",
    Alteration.MUTATION: r"mutations?|mut|skipping|missense|nonsense|frameshift|truncation|splice(?: site)?|snv"
    r"|stop gain",
    Alteration.ANY: r"alterations?|aberrations?|variants?|abnormalit(?:y|ies)|loss[\s-]of[\s-]function|inactivation",
    Alteration.LOSS: r"(?:copy[\s-]number )?loss|lost",
}
ADJECTIVES = {"mut": Alteration.MUTATION, "amp": Alteration.AMPLIFICATION, "alt": Alteration.ANY}
_KIND = "|".join(_KINDS.values())
_NUMBER = r"\d{1,3}(?:\.\d+)?"
COMPARATORS: dict[str, Comparator] = {
    **dict.fromkeys(("<", "less than", "below", "under"), "<"),
    **dict.fromkeys(("<=", "=<", "≤", "</=", "at most"), "<="),
    **dict.fromkeys((">", "greater than", "more than", "above", "over"), ">"),
    **dict.fromkeys((">=", "=>", "≥", ">/=", "at least", "greater than or equal to"), ">="),
}
_COMPARE = "|".join(sorted(map(re.escape, COMPARATORS), key=len, reverse=True))
WORDS = {
    "target": r"(?:(?:tyrosine )?kinase )?inhibit\w+|tkis?|directed|target\w+|antibod\w+|therap\w+|blockade|agents?"
    r"|phos\w*"
    r"|pathways?|interval|degraders?|modulators?|antagonists?|vaccine",
    "skip": rf"(?:vaf|af|maf|cfdna|(?:variant )?allele (?:frequency|fraction))[\s:=]*{_NUMBER}\s?%?|"
    r"(?-i:c\.[\d(*-]\S*|N[MP]_[\d.]+)"
    r"|codons? \d+|clone \S+|22c3|28-8|sp\d+|d5f3|4b5",
    "allred": r"allred(?: score)?[\s:]*(?P<allred_score>\d)(?:/8)?|(?P<eighths>[0-8])/8",
    "ratio": rf"(?:her2/cep17 )?ratio[\s:=of]*(?P<ratio_number>{_NUMBER})",
    "untested": r"pending|ordered|sent|awaited|requested|unknown(?! sig)|undetermined|qns|insufficient|failed"
    r"|to follow|cannot be \w+"
    r"|not (?:yet )?(?:been )?(?:done|performed|tested|assessed|available|known|evaluable|reported|applicable)"
    r"|in process|n/a"
    r"|(?:will|to) be \w+",
    "unclear": r"equivocal|indeterminate|borderline|intermediate|vus|(?:un(?:known|certain)|unclear) "
    r"(?:clinical )?significance",
    "no": r"not? (?:\w+ ){0,2}?(?:detected|identified|found|present|seen|observed)|(?:not |non[\s-]?|un)"
    r"(?:amplified|mutated|mutant|rearranged|overexpress\w+)"
    rf"|no (?:\w+ ){{0,2}}?(?:{_KIND}|expression|staining|overexpression)|negative|negativity|neg|wild[\s-]?type|wt"
    r"|absent|undetected|normal"
    r"|stable|stability|proficient|proficiency|intact|retained|preserved",
    "low": r"(?:ultra[\s-]?)?low(?![\s-]positive|[\s-]grade|[\s-]risk| probab)",
    "yes": r"(?:low[\s-])?positive|positivity|pos|detected|present|identified|found|overexpress\w+|expressing|high"
    r"(?![\s-](?:grade|risk))|hi"
    r"|deficient|deficiency|unstable",
    "adjective": r"mutant|mutated|amplified|altered|rearranged|translocated|driven",
    "ish": r"(?:[fcsd]|d-?)?ish|(?:fluorescen\w+ )?in[\s-]situ hybridi[sz]ation",
    "exon": r"(?:exons?|ex)\s?(?P<exon_number>\d\d?)(?:\s?(?P<exon_kind>del|ins)(?![a-z]))?|"
    r"(?P<short_kind>del|ins)\s?(?P<short>19|20)"
    r"|e?(?P<bare>19|20)\s?(?P<bare_kind>del|ins)",
    "change": CHANGE,
    "score": r"(?:(?:ihc|score|scored)[\s:=]*(?:of\s)?)?(?P<points>[0-3])\s?\+|(?:ihc|score)[\s:=]*(?:of\s)?"
    r"(?P<zero>[0-3])(?![\d.%])|\+\+\+",
    "scale": r"cps|combined positive score|tps|tumou?r proportion score",
    "level": rf"(?P<compare>{_COMPARE})?\s?[~≈]?\s?(?P<number>{_NUMBER})(?:\s?%?\s?(?:-|to)\s?(?P<up_to>{_NUMBER}))?"
    r"\s?(?P<unit>%|percent|mut(?:ation)?s?\s?(?:/|per )\s?m(?:b|egabase)|m/mb)?(?![\d/]|\.\d)"
    r"(?P<or_more> or (?:more|greater|higher))?",
    "kind": _KIND,
    "origin": r"germline|somatic",
    "plural": r"were|are|all|both",
    "filler": r"genes?|genome|genomic|genetic|proteins?|receptors?|status|test(?:s|ing|ed)?|results?|analysis|by|via"
    r"|is|was|in|at|of|with"
    r"|an?|the|showed|shows|revealed|ihc|immunohistochemi\w+|immunostain\w*|immune stain|stain\w*|pcr|ngs|seq|[dr]na"
    r"|tumou?r|cells?"
    r"|activating|sensiti[sz]ing|pathogenic|likely|deleterious|known|point|hotspot|classical?|common|in-?frame"
    r"|substitution|proto-oncogene"
    r"|expression|nuclear|nuclei|strong(?:ly)?|weak(?:ly)?|moderate(?:ly)?|diffuse(?:ly)?|focal(?:ly)?|approximately"
    r"|about|score"
    r"|reflex|again|also|now|remains|biallelic|homozygous|gof|lof|interpretation|overall|final|ag|presence|specimen"
    r"|tissue",
}
WORD = re.compile(
    rf"(?:{'|'.join(f'(?P<{name}>{pattern})' for name, pattern in WORDS.items())})(?:(?<=[+%*])|(?![a-z\d]))",
    re.IGNORECASE,
)
GAP = re.compile(r"(?::\s+)?[ :|=()\[\]→]*(?:-(?=[\s\w])\s?)?")
SIGN = re.compile(
    r"\s?\(?(?P<sign>\+(?!/-(?![/+]))|-(?=[\s/,;.)]|$)(?!\s\S*[a-z\d]{0}(?<=\s-\s)))(?:ve)?\)?|(?P<ve>\s?-ve)",
    re.IGNORECASE,
)
HYPHEN = re.compile(
    r"-[\s,]*(?:and/or|and|or|/)?\s?[\w-]{1,12}(?:-[\s,]*(?:and|or)\s\w{1,12})?-"
    r"(?:positive|mutant|mutated|directed|targeted)",
    re.IGNORECASE,
)
GOES_ON = re.compile(
    rf"[,;/]?\s?(?:(?:but|and|with)\s)?(?=(?:reflex\s)?(?:{WORDS['ish']}|ihc|{WORDS['scale']}|non[\s-]?amplified"
    r"|not amplified|amplified|ratio|vaf"
    rf"|[<>≤≥]?\d+\s?%|vus|(?:a )?variant of un|(?-i:p\.)))",
    re.IGNORECASE,
)
OR_KIND = re.compile(rf"\s?(?:/|,?\s(?:and/or|or)\s|,\s)(?:gene\s)?(?=(?:{_KIND})\b(?!\s(?:of|in)\s))", re.IGNORECASE)
ASIDE = re.compile(r"\s?\([^()]{1,40}\)")
NAMED = re.compile(
    rf"(?<![a-z\d])(?:(?P<partner>(?-i:[A-Z][A-Z\d]{{2,7}}))(?:-|::)(?=ALK|ROS1|RET|NTRK|NRG1))?"
    r"(?P<prefix>(?-i:[gsdp]|m(?=BRCA|IDH)))?"
    rf"(?P<name>{NAME})(?P<suffix>(?-i:m|wt|hi|-?H|-?L|S|(?<=MMR)-?[dpDP]))?"
    rf"(?=ex\s?\d|vIII|[A-Z]\d{{2,3}}[A-Z]\b|[^a-z\d]|$)"
    r"|\b(?P<triple>triple[\s-](?:negative|positive)|(?-i:m?TNBC))\b"
    r"|(?<![\w.])(?=(?:exons?|ex)\s?\d|(?:del|ins)\s?(?:19|20)\b|(?:19|20)\s?(?:del|ins)|"
    r"(?-i:(?:p\.)?[A-Z]\d{2,4}[A-Z]\b)|[fcs]?ish\b|[ct]ps\b)",
    re.IGNORECASE,
)
FUSED_TO = re.compile(r"(?:-|::)(?-i:[A-Z][A-Z\d]{2,7})(?=\s(?:gene )?(?:fusion|rearr))")
LEAD = re.compile(
    r"(?:(?P<no>negative for|no evidence (?:of|for)|did not (?:show|reveal|detect|identify|have)|(?:does|do) not "
    r"(?:have|harbou?r|carry)"
    r"|not?|neither|low probability of|without|lack(?:s|ing)?(?: of)?|absence of|wild[\s-]?type(?: for)?|"
    r"(?:intact|retained|preserved)|non-?)|"
    r"(?P<yes>positive for)"
    r"|(?P<untested>(?:test(?:ed|ing)?|evaluat\w+|assess\w*|screen\w*|look\w*|send|sent|pending|check\w*)"
    r"(?: for|(?!\s?:))|pending(?=:)|await\w*|rule out|r/o|with or without|(?:regardless|irrespective) of)"
    r"|(?P<unclear>vus|variants? of un\w+ significance))?\s?:?\s?"
    r"(?:(?:an?|any|the|known|other|actionable|reportable|detectable|targetable|activating|sensiti[sz]ing|pathogenic"
    r"|deleterious|driver"
    r"|nuclear|expression|in|of|(?P<origin>germline|somatic))\s){0,5}"
    rf"(?:(?:(?:exon\s?(?P<exon>\d\d?)\s)?(?P<kind>{_KIND})(?:\s(?:or|and)\s(?:{_KIND}))?|"
    r"(?P<adjective>mutant|mutated))"
    r"(?:\s(?:(?:was|were|of|nuclear|expression|detected|identified|found)\s){0,3}(?:in|of|involving|for)\s(?:the\s)?"
    r"|\s"
    r"(?<=mutant )|\s(?<=mutated )|\s?[:(]\s?))?$",
    re.IGNORECASE,
)


def kind_named(word: str) -> Alteration:
    return next(kind for kind, pattern in _KINDS.items() if re.fullmatch(pattern, word, re.IGNORECASE))
