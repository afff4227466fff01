"""Whatever a note or a criterion holds, reading it ends, quotes exactly, and prints a rule that reads back."""

from hypothesis import given
from hypothesis import strategies as st

from model.drafters.rule import draft_rule
from model.plan.language.names import Names
from model.plan.language.reading import read_rule
from model.reading.chart import read_chart
from model.study import Criterion, Section
from tests.model.invented import TODAY, ago, chart, note
from tests.model.judges.rules.cases import judgment_of

WORDS = [
    *[
        "stage",
        "IV",
        "IIIB",
        "II-III",
        "0",
        "pT3",
        "N1",
        "M0",
        "Tis",
        "TX",
        "2/14 nodes",
        "at diagnosis",
        "or higher",
        "Rai",
    ],
    *[
        "EGFR",
        "KRAS",
        "G12C",
        "exon 19",
        "del",
        "p.V600E",
        "HER2",
        "ER",
        "2+",
        "FISH",
        "95%",
        "PD-L1",
        "CPS",
        "≥",
        "<",
        "MSI-H",
    ],
    *[
        "TNBC",
        "positive",
        "negative",
        "wild type",
        "mutation",
        "fusion",
        "germline",
        "low",
        "TMB",
        "10",
        "MLH1",
        "loss",
    ],
    *["NSCLC", "breast cancer", "mCRC", "adenocarcinoma", "metastatic", "liver mets", "recurrent", "NED", "disease"],
    *[
        "1L",
        "FOLFOX",
        "carbo",
        "osimertinib",
        "chemotherapy",
        "lines of",
        "therapy",
        "prior",
        "two",
        "at most",
        "naive",
    ],
    *[
        "progressed on",
        "refractory",
        "intolerant to",
        "untreated",
        "including",
        "3/2021",
        "x4",
        "maintenance",
        "must have",
    ],
    *["no", "or", "and", "with", "for", "then", ",", "/", "(", ")", ":", ";", ".", "-", "+", "\n", "\n\n", "**", "|"],
]
TEXTS = st.lists(st.sampled_from(WORDS), min_size=1, max_size=14).map(" ".join)
ASKED = [
    "+ Stage IIIB or IV",
    "- At least 2 prior lines",
    "+ EGFR mutation",
    "+ Progressed on a platinum",
    "- HER2-low",
]


@given(TEXTS, st.sampled_from(ASKED))
def test_every_part_of_a_history_quotes_its_note(vocabulary, text, criterion):
    patient = chart(note(f"Lung cancer.\n{text}"))
    for tumour in read_chart(patient, vocabulary, TODAY).tumours:
        regimens = (record for line in tumour.lines for record in line.records)
        for part in (*tumour.diagnoses, *tumour.stages, *tumour.spread, *tumour.events, *tumour.markers, *regimens):
            cited = part.evidence
            assert patient.notes[0].text[cited.start :].startswith(cited.quote)
            assert cited.start <= cited.claim.start < cited.claim.end <= cited.start + len(cited.quote)
    judgment_of(criterion, patient, vocabulary)


@given(TEXTS.filter(str.strip), st.sampled_from(Section))
def test_a_cancer_criterion_prints_as_a_rule_that_reads_back(vocabulary, text, section):
    drafted = draft_rule(Criterion(section, text), vocabulary)
    assert read_rule(drafted.in_words, Names(vocabulary)) == drafted.rule


def test_what_every_note_repeats_is_kept_only_a_few_times(vocabulary):
    told = "Stage IV colon cancer, KRAS G12D. 1L FOLFOX, PD. Now on 2L FOLFIRI."
    (tumour,) = read_chart(chart(*(note(told, days) for days in range(5, 205))), vocabulary, TODAY).tumours
    assert [line.number for line in tumour.lines] == [1, 2]
    assert len(tumour.stages) < 10 and (tumour.stages[0].when, tumour.stages[-1].when) == (ago(204), ago(5))
