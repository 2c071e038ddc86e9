"""The examples run, and the pages lead where they say."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
import typer

from edgefq.cli import app

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.DOTALL)


@pytest.mark.parametrize("page", [x for x in PAGES if blocks(x, "python")], ids=lambda x: x.name)
def test_the_python_blocks_run(page, monkeypatch, tmp_path, capsys):
    (tmp_path / "edgefq").symlink_to(ROOT / "edgefq")
    monkeypatch.chdir(tmp_path)
    names = {}
    for block in blocks(page, "python"):
        exec(block, names)
    printed = capsys.readouterr().out
    assert printed and "False" not in printed


def test_every_command_shown_exists_and_has_its_options():
    lines = [
        line
        for page in PAGES
        for x in blocks(page, "sh")
        for line in x.replace("\\\n", "").splitlines()
    ]
    shown = [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("edgefq ")]
    assert len(shown) > 15
    for words in shown:
        command = typer.main.get_command(app)
        while hasattr(command, "commands"):
            command = command.commands[words.pop(0)]
        known = {name for each in command.params for name in (*each.opts, *each.secondary_opts)}
        assert {word for word in words if word.startswith("--")} <= known


@pytest.mark.parametrize("page", PAGES, ids=lambda x: x.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", x.lower()).replace(" ", "-") for x in headings]


def test_the_example_programs(video, samples, tmp_path):
    def run(name, *arguments):
        return subprocess.check_output(
            [sys.executable, ROOT / "examples" / name, *arguments], text=True
        )

    assert run("kiosk_loop.py", video).count("Captured") == 1
    pair = samples / "print_1.png", samples / "finger.jpg"
    assert (
        run("enrol_and_verify.py", tmp_path / "people.db", "Ann", *pair)
        == "Verified\nIdentified as ['Ann']\n"
    )
    assert run("batch_audit.py", samples) == "3 of 3 are acceptable\n"
