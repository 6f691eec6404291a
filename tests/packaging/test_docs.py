"""The manual's links lead somewhere, and it names no command, flag or module that is not there."""

import re
from pathlib import Path

import pytest
import typer.main

from talkstick import cli

PROJECT = Path(__file__).parents[2]
PAGES = sorted([*PROJECT.glob("*.md"), *PROJECT.glob("docs/*.md")])
CODE_BLOCK = re.compile(r"^```.*?^```", re.MULTILINE | re.DOTALL)


def anchors(page):
    """As GitHub makes them of the headings."""
    headings = re.findall(r"^#+ (.*)", CODE_BLOCK.sub("", page.read_text()), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_to_a_file_and_a_heading(page):
    broken = []
    for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", CODE_BLOCK.sub("", page.read_text())):
        file, _, anchor = link.partition("#")
        target = page.parent / file if file else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(link)
    assert not broken


def test_every_example_uses_commands_and_flags_that_exist():
    program = typer.main.get_command(cli.build(*cli.COMMANDS))
    blocks = "\n".join(block for page in PAGES for block in CODE_BLOCK.findall(page.read_text()))
    examples = re.findall(r"^talkstick ([^#\n]*)", re.sub(r"\\?\n +", " ", blocks), re.MULTILINE)
    assert len(examples) > 30
    for example in examples:
        command, words = program, example.split()
        while hasattr(command, "commands"):
            command = command.commands[words.pop(0)]
        flags = {flag for each in command.params for flag in (*each.opts, *each.secondary_opts)}
        assert set(re.findall(r"--[a-z-]+", example)) <= flags, example


def test_the_map_for_contributors_names_modules_that_exist():
    modules = re.findall(r"`(\w+(?:/\w+)+\.py)`", (PROJECT / "docs/contributing.md").read_text())
    assert modules
    assert [
        m for m in modules if not any((top / m).exists() for top in (PROJECT, PROJECT / "daemon/talkstick"))
    ] == []
