"""The manual covers the product. `PGREEL_WRITE_REFERENCE=1 pytest tests/docs` rewrites docs/reference.md."""

import os
import re
import shlex
from pathlib import Path

import pytest

from support.surface import FUNCTIONS, RELATIONS, commands

ROOT = Path(__file__).parents[2]
REFERENCE = ROOT / "docs" / "reference.md"
PAGES = {page: page.read_text() for page in sorted((ROOT / "docs").glob("*.md")) if page != REFERENCE}
MANUAL = "\n".join(PAGES.values())
TOURS = ("benchmarks", "cookbook", "tutorial")
INTRODUCTION = """# Reference

`pgreel COMMAND --help` lists a command's options. psql's `\\df+ reel.NAME` and `\\d+ reel.NAME` say more.
"""


def options(command):
    return {name for each in command.params for name in each.opts + each.secondary_opts if name.startswith("--")}


def page_of(pattern):
    """Of the pages that mention it, the one that is named after it, or else says most about it."""
    pages = [page for page in PAGES if page.stem not in TOURS and re.search(pattern, PAGES[page])]
    assert pages, f"no page mentions {pattern}"
    page = max(
        pages,
        key=lambda page: (
            page.stem[:4] in pattern.split()[-1],
            page.stem[:4] in pattern,
            len(re.findall(pattern, PAGES[page])),
        ),
    )
    return f"[{page.stem}]({page.name})"


def test_the_reference_lists_everything_and_each_entry_has_a_page(module_db):
    lines = [INTRODUCTION, "## Commands\n", "| Command | Does | Page |\n|---|---|---|"]
    for name, command in commands().items():
        lines.append(f"| `{name}` | {command.help.splitlines()[0]} | {page_of(name + r'(?![a-z])')} |")
    lines += ["\n## Functions\n", "| Function | Does | Page |\n|---|---|---|"]
    for name, comment, arguments in module_db.execute(FUNCTIONS):
        page = page_of(rf"reel\.{name}\b")
        lines.append(f"| `reel.{name}({arguments or ''})` | {comment} | {page} |")
    lines += ["\n## Tables and views\n", "| Name | Holds |\n|---|---|"]
    lines += [f"| `reel.{name}` | {comment} |" for name, comment in module_db.execute(RELATIONS)]
    if os.environ.get("PGREEL_WRITE_REFERENCE"):
        REFERENCE.write_text("\n".join(lines) + "\n")
    assert REFERENCE.read_text() == "\n".join(lines) + "\n", __doc__


def test_every_option_is_documented():
    assert {
        (name, option)
        for name, each in commands().items()
        for option in options(each)
        if option not in MANUAL and f"--no{option[1:]}" not in MANUAL
    } == set()


@pytest.mark.parametrize("page", [ROOT / "README.md", *PAGES], ids=lambda page: page.name)
def test_examples_and_links_lead_somewhere(page, module_db):
    text, known = page.read_text(), commands()
    for line in re.findall(r"^pgreel .*", "".join(re.findall(r"```sh\n(.*?)```", text, re.DOTALL)), re.MULTILINE):
        words = shlex.split(line.rstrip("\\"), comments=True)
        command = known.get(" ".join(words[:2])) or known[" ".join(words[:3])]
        assert {word for word in words if word.startswith("--")} <= options(command), line

    query = """SELECT proname FROM pg_proc UNION SELECT relname FROM pg_class UNION SELECT typname FROM pg_type"""
    names = {row[0] for row in module_db.execute(query)} | {"mp4", "otio", "edl"}
    assert set(re.findall(r"(?<!pg)reel\.([a-z0-9_]+)\b", text)) <= names

    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings], target
