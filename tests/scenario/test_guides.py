"""Runs the commands that the guides show."""

import os
import re
import subprocess
from pathlib import Path

import pytest

from harness import BIN, EXAMPLES, IS_SANITIZED, PROJECT

PAGES = [PROJECT / "README.md", *sorted(PROJECT.glob("docs/*.md"))]


def commands_of(page):
    """Blocks marked `sh`. Those marked `console` need a daemon, root or many minutes."""
    return "".join(re.findall(r"^```sh\n(.*?)^```", page.read_text(), re.S | re.M))


@pytest.mark.skipif(IS_SANITIZED, reason="the other tests cover these commands")
@pytest.mark.parametrize("page", filter(commands_of, PAGES), ids=lambda page: page.name)
def test_a_guide_runs(page):
    Path("examples").symlink_to(EXAMPLES)
    environment = os.environ | {"PATH": f"{BIN}:{os.environ['PATH']}"}
    subprocess.run(["bash", "-euc", commands_of(page)], check=True, env=environment)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!http|#)([^)#]+)", page.read_text())
    assert [link for link in links if not (page.parent / link).exists()] == []
