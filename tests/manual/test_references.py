"""What the manual names exists, and what exists is named."""

import re

import click
import pytest

from reviewapp.cli.main import main
from tests.manual.pages import PAGES, ROOT, lines

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda path: path.name)


def whole_manual():
    return "\n".join(page.read_text() for page in PAGES)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.M)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def commands(command=main, name="segjury"):
    yield name, command
    for word, inner in getattr(command, "commands", {}).items():
        yield from commands(inner, f"{name} {word}")


def options_of(command):
    parameters = command.get_params(click.Context(command))
    return {name for each in parameters for name in (*each.opts, *each.secondary_opts)}


@each_page
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


@each_page
def test_commands_options_and_benchmarks_exist(page):
    known, text = dict(commands()), page.read_text()
    for line in [*lines(page), *re.findall(r"`(?:[^`\n]* )?(segjury [a-z][^`\n]*)`", text)]:
        words = line[line.index("segjury ") :].split(" -- ")[0].split(" #")[0].split()
        command = known.get(" ".join(words[:3])) or known[" ".join(words[:2])]
        assert set(re.findall(r"--[a-z][\w-]*", " ".join(words))) <= options_of(command), line
    for module in re.findall(r"python -m ((?:benchmarks|tests)[\w.]+)", text):
        assert (ROOT / f"{module.replace('.', '/')}.py").exists()


def test_every_command_and_setting_is_in_the_manual():
    manual = whole_manual()
    assert [name for name, _ in commands() if name not in manual] == []
    source = [*ROOT.glob("reviewapp/**/*.py"), *ROOT.glob("inference/**/*.py")]
    read = {name for file in source for name in re.findall(r"SEGJURY_\w+", file.read_text())}
    named = {name for name in re.findall(r"SEGJURY_\w+", manual) if "_TEST_" not in name}
    assert {name for name in read if not name.endswith("_")} == named
