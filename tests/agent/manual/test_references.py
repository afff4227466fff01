"""Whatever the manual names is there."""

import importlib.util
import re

import pytest
import typer

import trialsieve
from agent.cli.app import app
from agent.settings import load_settings
from tests.agent.manual.pages import PAGES, ROOT, blocks, commands, prose, read

COMMAND = typer.main.get_command(app)

every_page = pytest.mark.parametrize("page", PAGES)


def anchors(page):
    headings = re.findall(r"^#+ (.+)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def leads_somewhere(page, link):
    name, _, anchor = link.partition("#")
    target = (ROOT / page).parent / name if name else ROOT / page
    return target.exists() and (not anchor or anchor in anchors(target))


def mentions(page, program):
    """The words after it, in each command line and each piece of code within a sentence."""
    lines = [words for block in blocks(page, "sh") for words in commands(block)]
    lines += [code.split() for code in re.findall(r"`([^`]+)`", prose(page))]
    start = program.split()
    return [words[len(start) :] for words in lines if words[: len(start)] == start and words != start]


def unknown_words(words):
    command = COMMAND
    while words and words[0] in getattr(command, "commands", ()):
        command, words = command.commands[words[0]], words[1:]
    if words and hasattr(command, "commands") and not words[0].startswith("-"):
        return words[:1]
    options = {name for parameter in command.params for name in (*parameter.opts, *parameter.secondary_opts)}
    return [word for word in words if word.startswith("--") and word not in {*options, "--help"}]


@every_page
def test_links_lead_somewhere(page):
    links = [link for link in re.findall(r"\]\(([^)]+)\)", prose(page)) if "://" not in link]
    assert [link for link in links if not leads_somewhere(page, link)] == []


@every_page
def test_commands_and_their_options_exist(page):
    assert [words for words in mentions(page, "trialsieve") if unknown_words(words)] == []


@every_page
def test_make_targets_and_modules_exist(page):
    targets = set(re.findall(r"^([\w/-]+):", read("Makefile"), re.MULTILINE))
    assert {words[0] for words in mentions(page, "make")} <= targets
    assert [words[0] for words in mentions(page, "python -m") if not importlib.util.find_spec(words[0])] == []


@pytest.mark.parametrize(
    "example", [block for page in PAGES for block in blocks(page, "toml")], ids=lambda each: each[:12]
)
def test_examples_of_settings_load(example, home):
    home.mkdir()
    (home / "settings.toml").write_text(example, encoding="utf-8")
    assert load_settings().model_fields_set > {"home"}


def test_the_interfaces_page_names_every_command_and_all_of_the_python_api():
    assert {*COMMAND.commands, *trialsieve.__all__} <= set(re.findall(r"`([\w-]+)", prose("docs/interfaces.md")))


@every_page
def test_the_source_files_that_it_names_exist(page):
    paths = re.findall(r"`((?:agent|benchmarks|deploy|fhir_adapters|model|tests|workers)/[\w/.-]*)`", prose(page))
    assert [path for path in paths if not (ROOT / path).exists()] == []
