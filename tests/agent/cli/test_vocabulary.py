import pytest
from typer.testing import CliRunner

from agent.cli.app import app
from model.chart import Coding, Fact, Kind
from model.errors import InputError
from model.terminology.vocabulary import load_vocabulary

SNOMED = "http://snomed.info/sct"
LOCAL = "http://hospital.example/codes"
ATHENA = {
    "CONCEPT": [
        "concept_id|concept_name|domain_id|vocabulary_id|concept_code",
        "1|Heart failure|Condition|SNOMED|9001",
        '2|Weak "pump" syndrome|Condition|SNOMED|9002',
        "3|Retired pump syndrome|Condition|SNOMED|9003",
        "4|metformin|Drug|RxNorm|9004",
        "5|Sweetaway 500|Drug|RxNorm|9005",
        "6|Unheard-of finding|Condition|SNOMED|9006",
    ],
    "CONCEPT_ANCESTOR": ["ancestor_concept_id|descendant_concept_id", "1|1", "1|2", "4|5"],
    "CONCEPT_RELATIONSHIP": [
        "concept_id_1|concept_id_2|relationship_id|invalid_reason",
        "3|2|Maps to|",
        "6|1|Due to of|",
        "6|1|Maps to|D",
    ],
}


@pytest.fixture
def athena(tmp_path):
    for table, lines in ATHENA.items():
        (tmp_path / f"{table}.csv").write_text("\n".join(lines).replace("|", "\t") + "\n")
    return tmp_path


def run(*arguments):
    return CliRunner().invoke(app, ["vocabulary", "import", *map(str, arguments)], catch_exceptions=False)


def meaning(home, kind, system, code):
    resolved = load_vocabulary(home / "vocabulary").resolve(Fact(kind, "X/1", codings=(Coding(system, code),)))
    return [concept.name for concept in resolved.concepts]


def code_map(tmp_path, *rows):
    path = tmp_path / "map.csv"
    path.write_text("\n".join(["System,Code,Concept,Target system,Target code", *rows]))
    return path


def test_athena_codes_resolve_by_hierarchy_and_by_valid_mappings(athena, home):
    run("--athena", athena)
    assert meaning(home, Kind.DIAGNOSIS, SNOMED, "9002") == ["heart failure"]
    assert meaning(home, Kind.DIAGNOSIS, SNOMED, "9003") == ["heart failure"]
    assert meaning(home, Kind.DRUG, "http://www.nlm.nih.gov/research/umls/rxnorm", "9005") == ["metformin"]
    assert meaning(home, Kind.DIAGNOSIS, SNOMED, "9006") == []


def test_local_codes_map_to_a_concept_or_to_a_standard_code(athena, home):
    rows = f"{LOCAL},A,CHF,,", f"{LOCAL},B,,SNOMED,9002", f"{LOCAL},C,,LOINC,2160-0", f"{LOCAL},D,no such thing,,"
    result = run("--athena", athena, "--map", code_map(athena, *rows))
    assert meaning(home, Kind.DIAGNOSIS, LOCAL, "A") == meaning(home, Kind.DIAGNOSIS, LOCAL, "B") == ["heart failure"]
    assert meaning(home, Kind.OBSERVATION, LOCAL, "C") == ["creatinine"]
    assert "lines 5" in result.stderr


def test_the_version_follows_what_was_imported(tmp_path, home, vocabulary):
    def version_after(concept):
        run("--map", code_map(tmp_path, f"{LOCAL},A,{concept},,"))
        return load_vocabulary(home / "vocabulary").version

    assert len({vocabulary.version, version_after("asthma"), version_after("gout")}) == 3


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "Cannot read .*CONCEPT_ANCESTOR.csv"),
        (b"ancestor_concept_id,descendant_concept_id\n", "no tab-separated column"),
        (b"ancestor_concept_id\tdescendant_concept_id\n1\t2\n1", "Line 3 .* cut short"),
        ("ancestor_concept_id".encode("utf-16"), "not UTF-8"),
    ],
)
def test_a_damaged_download_is_refused_and_nothing_is_written(athena, home, content, message):
    path = athena / "CONCEPT_ANCESTOR.csv"
    path.unlink() if content is None else path.write_bytes(content)
    with pytest.raises(InputError, match=message):
        run("--athena", athena)
    assert not (home / "vocabulary").exists()


@pytest.mark.parametrize(
    ("row", "message"),
    [("A,,,", "needs a concept"), ("A,potassium,,", "several meanings"), ("A,no such thing,,", "No row")],
)
def test_a_map_that_cannot_be_used_is_refused(tmp_path, row, message):
    with pytest.raises(InputError, match=message):
        run("--map", code_map(tmp_path, f"{LOCAL},{row}"))


def test_a_damaged_import_says_what_to_do(tmp_path):
    (tmp_path / "codes.json.gz").write_bytes(b"half a file")
    with pytest.raises(InputError, match="vocabulary import"):
        load_vocabulary(tmp_path)
