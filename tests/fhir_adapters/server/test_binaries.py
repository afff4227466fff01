import pytest

from model.chart import Part
from tests.fhir_adapters.server.answers import asked, at
from tests.fhir_adapters.server.invented import binary, note, patient
from tests.mock_ehr import Response, outcome

WORDS = "Denies chest pain."


@pytest.fixture
def ehr(start):
    return start([patient("p1"), binary("b", WORDS.encode())])


@pytest.fixture
def read(ehr, source_of):
    def chart_with(*renditions, **settings):
        ehr.put(note("n", "p1", *renditions))
        return source_of(ehr, attempts=1, **settings).fetch("p1").chart

    return chart_with


def raw(content, content_type):
    return Response(200, content, {"Content-Type": content_type})


@pytest.mark.parametrize("url", ["Binary/b", "/Binary/b", "Binary/b/_history/1", "{base}/Binary/b"])
def test_a_relative_or_absolute_link_is_read(ehr, read, url):
    assert read(("text/plain", url.format(base=ehr.url))).notes[0].text == WORDS


@pytest.mark.parametrize("content_type", ["text/plain", "application/octet-stream"])
@pytest.mark.parametrize("path", ["Binary/b", "document/b"])
def test_raw_bytes_are_read(ehr, read, path, content_type):
    ehr.intercept = at(path, raw(WORDS.encode(), content_type))
    assert read(("text/plain", f"{ehr.url}/{path}")).notes[0].text == WORDS


def test_the_servers_charset_counts(ehr, read):
    ehr.intercept = at("Binary/b", raw("Ménière".encode("latin-1"), "text/plain; charset=iso-8859-1"))
    assert read(("text/plain", "Binary/b")).notes[0].text == "Ménière"


def test_a_server_that_sends_only_raw_bytes_is_asked_for_them(ehr, read):
    def only_raw(request):
        if request.path == "Binary/b":
            return raw(WORDS.encode(), "text/plain") if request.headers["Accept"] == "text/plain" else Response(406)
        return None

    ehr.intercept = only_raw
    assert read(("text/plain", "Binary/b")).notes[0].text == WORDS


def test_only_the_best_rendition_is_downloaded(ehr, read):
    assert read(("application/pdf", "Binary/pdf"), ("image/tiff", "Binary/scan"), ("text/plain", "Binary/b")).notes
    assert not asked(ehr, "Binary/pdf") + asked(ehr, "Binary/scan")


@pytest.mark.parametrize("best", [Response(403), Response(500), raw(b" ", "text/plain")])
def test_the_next_rendition_stands_in_for_one_that_fails(ehr, read, best):
    ehr.put(binary("html", f"<p>{WORDS}</p>".encode(), "text/html"))
    ehr.intercept = at("Binary/b", best)
    chart = read(("text/plain", "Binary/b"), ("text/html", "Binary/html"))
    assert (chart.notes[0].text.strip(), chart.gaps) == (WORDS, ())


@pytest.mark.parametrize("answer", [raw(b"<p>Sign in</p>", "text/html"), Response(200, outcome("exception"))])
def test_an_error_page_is_not_taken_for_the_note(ehr, read, answer):
    ehr.intercept = at("Binary/b", answer)
    chart = read(("text/plain", "Binary/b"))
    assert (chart.notes, [gap.part for gap in chart.gaps]) == ((), [Part.NOTES])


def test_a_note_on_another_host_is_a_gap_that_names_the_setting(start, read):
    other = start([binary("b", b"words")])
    chart = read(("text/plain", f"{other.url}/Binary/b"), token="t")
    assert chart.gaps[0].part is Part.NOTES and "trusted_hosts" in chart.notices[0]
    assert not other.requests
