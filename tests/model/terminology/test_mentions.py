import pytest
from hypothesis import given
from hypothesis import strategies as st


def found(vocabulary, text):
    return [(text[m.start : m.end], m.concepts[0].name) for m in vocabulary.find(text)]


def names(vocabulary, text):
    return [name for _, name in found(vocabulary, text)]


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("CONGESTIVE HEART FAILURE", "heart failure"),
        ("breast-feeding", "breastfeeding"),
        ("pre‐eclampsia", "preeclampsia"),
        ("Crohn’s disease", "Crohn disease"),
        ("Parkinsons disease", "Parkinson disease"),
        ("Sjögren's syndrome", "Sjogren syndrome"),
        ("arrhythmias", "arrhythmia"),
        ("malignancies", "cancer"),
        ("TIAs", "transient ischemic attack"),
        ("ischaemic heart disease", "coronary artery disease"),
        ("oesophageal tumours", "esophageal cancer"),
        ("type II diabetes", "type 2 diabetes mellitus"),
        ("carcinoma of the lung", "lung cancer"),
        ("Neoplasms, Lung", "lung cancer"),
        ("Leukemia, Myeloid, Acute", "acute myeloid leukemia"),
        ("metastases to the liver", "liver metastases"),
        ("chronic renal disease", "chronic kidney disease"),
        ("heart\nfailure", "heart failure"),
        ("hepatitis B virus (HBV) infection", "hepatitis B"),
        ("eGFR", "eGFR"),
        ("squamous cell carcinoma of the larynx", "laryngeal squamous cell carcinoma"),
        ("thyroid gland carcinoma", "thyroid cancer"),
        ("tumor of the brain", "brain tumor"),
        ("CNS vasculitis", "central nervous system vasculitis"),
        ("LV hypertrophy", "left ventricular hypertrophy"),
        ("fractured hip", "hip fracture"),
        ("intra-uterine device", "intrauterine device"),
        ("gastro-intestinal bleeding", "gastrointestinal bleeding"),
        ("GI haemorrhage", "gastrointestinal bleeding"),
        ("gastro-oesophageal junction cancer", "gastroesophageal junction cancer"),
        ("supra-ventricular tachycardia", "supraventricular tachycardia"),
        ("wrist fx", "wrist fracture"),
        ("alcohol-induced liver disease", "alcoholic liver disease"),
        ("inhibitors of PARP", "PARP inhibitor"),
        ("lipid lowering medicines", "lipid-lowering drug"),
        ("vaccinated against yellow fever", "yellow fever vaccine"),
        ("radiotherapy to the pelvis", "pelvic radiation"),
        ("biopsy of the kidney", "kidney biopsy"),
    ],
)
def test_a_name_is_found_whole_however_it_is_written(vocabulary, text, name):
    assert found(vocabulary, text) == [(text, name)]


@pytest.mark.parametrize(
    ("text", "id"),
    [
        ("pre-diabetes", "diagnosis:diabetes mellitus"),
        ("diabetes insipidus", "diagnosis:diabetes mellitus"),
        ("non-diabetic", "diagnosis:diabetes mellitus"),
        ("pulmonary hypertension", "diagnosis:hypertension"),
        ("portal hypertension", "diagnosis:hypertension"),
        ("ocular hypertension", "diagnosis:hypertension"),
        ("heat stroke", "diagnosis:stroke"),
        ("stroke volume", "diagnosis:stroke"),
        ("ST depression", "diagnosis:depression"),
        ("tumor necrosis factor", "diagnosis:tumor"),
        ("non-small cell lung cancer", "diagnosis:small cell lung cancer"),
        ("non Hodgkin's lymphoma", "diagnosis:Hodgkin lymphoma"),
        ("benign breast tumor", "diagnosis:cancer"),
        ("criteria are met", "diagnosis:metastatic cancer"),
        ("nystatin", "drug:statin"),
        ("hearing aids", "diagnosis:AIDS"),
        ("had hepatitis a year ago", "diagnosis:hepatitis A"),
        ("results in fertility", "diagnosis:infertility"),
        ("history of cancer, lung disease", "diagnosis:lung cancer"),
        ("heart\n- failure to consent", "diagnosis:heart failure"),
        ("kidney disease or cancer", "diagnosis:kidney cancer"),
        ("acute abdominal pain", "diagnosis:acute abdomen"),
        ("stenosis of the renal artery", "diagnosis:kidney disease"),
        ("celiac plexus block", "diagnosis:celiac disease"),
        ("rescue medication", "drug:antidote"),
        ("had a tetanus shot", "diagnosis:tetanus"),
        ("any menopausal status", "diagnosis:postmenopausal state"),
        ("congenital or acquired immunodeficiency", "diagnosis:HIV infection"),
    ],
)
def test_a_near_miss_is_not_the_concept(vocabulary, text, id):
    assert not [c for mention in vocabulary.find(text) for c in mention.concepts if c.is_a(vocabulary[id])]


@pytest.mark.parametrize(
    ("text", "name", "expected"),
    [
        ("relapsing MS with EDSS 3", "multiple sclerosis", True),
        ("mitral stenosis (MS). History of MS", "multiple sclerosis", False),
        ("98% on RA", "rheumatoid arthritis", False),
        ("RA on methotrexate", "rheumatoid arthritis", True),
        ("PE: lungs clear", "pulmonary embolism", False),
        ("DVT or PE", "pulmonary embolism", True),
        ("MUST MEET ALL OF THESE", "acute lymphoblastic leukemia", False),
        ("progressive disease (PD). PD on levodopa", "Parkinson disease", False),
        ("depression confirmed by the SCID", "severe combined immunodeficiency", False),
        ("HR-positive breast cancer", "hormone receptor", True),
        ("BP 120/80, HR 72", "heart rate", True),
        ("takes ASA 81 mg", "aspirin", True),
        ("ASA class 3", "ASA class", True),
        ("MS", "multiple sclerosis", True),
        ("cirrhosis with ascites and SBP", "spontaneous bacterial peritonitis", True),
        ("SBP 140 mmHg", "systolic blood pressure", True),
        ("LASIX 40 MG DAILY", "myasthenia gravis", False),
        ("anorexia or bulimia", "anorexia nervosa", True),
        ("nausea and anorexia", "loss of appetite", True),
        ("has Paget's disease", "Paget disease of bone", True),
        ("nipple with Paget's disease", "Paget disease of the breast", True),
        ("pregnant or nursing", "breastfeeding", True),
        ("skilled nursing care", "breastfeeding", False),
    ],
)
def test_an_ambiguous_abbreviation_needs_its_context(vocabulary, text, name, expected):
    assert (name in names(vocabulary, text)) is expected


@pytest.mark.parametrize(
    ("text", "conjuncts"),
    [
        ("liver or kidney disease", {"liver": "liver disease", "kidney disease": "kidney disease"}),
        ("type 1 or 2 diabetes", {"type 1": "type 1 diabetes mellitus", "2 diabetes": "type 2 diabetes mellitus"}),
        ("atrial fibrillation/flutter", {"atrial fibrillation": "atrial fibrillation", "flutter": "atrial flutter"}),
        ("hepatitis A, B, or C", {"hepatitis A": "hepatitis A", "B": "hepatitis B", "C": "hepatitis C"}),
        (
            "renal, hepatic and/or cardiac disease",
            {"renal": "kidney disease", "hepatic": "liver disease", "cardiac disease": "heart disease"},
        ),
        (
            "basal or squamous cell carcinoma of the skin",
            {
                "basal": "basal cell carcinoma",
                "squamous cell carcinoma of the skin": "cutaneous squamous cell carcinoma",
            },
        ),
        ("heart or lung transplant", {"heart": "heart transplant", "lung transplant": "lung transplant"}),
    ],
)
def test_each_conjunct_is_a_mention_of_its_own_words(vocabulary, text, conjuncts):
    assert found(vocabulary, text) == list(conjuncts.items())


PIECES = ["liver", "kidney", "disease", "or", "the", ",", "(", ")", "MS", "type", "2", "diabetes", "-", "İ", "\n", "B"]


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=14).map(" ".join))
def test_mentions_lie_in_the_text_in_order_and_apart(vocabulary, text):
    mentions = vocabulary.find(text)
    edges = [0, *(edge for mention in mentions for edge in (mention.start, mention.end)), len(text)]
    assert edges == sorted(edges)
    assert all(mention.concepts and mention.start < mention.end for mention in mentions)
