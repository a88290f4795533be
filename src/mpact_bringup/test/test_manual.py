"""The manual's commands and links lead somewhere."""

import re
import shlex
from pathlib import Path

import pytest

from mpact_bringup.cli import command_parser

ROOT = Path(__file__).parents[3]
PAGES = [*ROOT.glob("*.md"), *sorted(ROOT.glob("docs/*.md"))]


@pytest.fixture(scope="module")
def parser():
    return command_parser()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_command_in_a_code_block_is_one_that_mpact_takes(parser, page):
    for block in re.findall(r"```bash\n(.*?)```", page.read_text(), re.DOTALL):
        for line in block.replace("\\\n", " ").splitlines():
            if line.startswith("mpact "):
                command = re.split(r" [|>&] | &$", line)[0]
                words = shlex.split(re.sub(r"[][]", "", command), comments=True)
                try:
                    parser.parse_args(words[1:])
                except SystemExit as ended:
                    assert not ended.code, line


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_to_a_file_and_a_heading(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            anchors = [re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings]
            assert anchor in anchors, f"{path}#{anchor}"
