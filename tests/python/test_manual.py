"""The manual's tutorial works as it says, and its links lead somewhere."""

import re
import subprocess
import sys
from pathlib import Path

import h5py
import pandas as pd
from conftest import BINARY, ROOT

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]


def follow_tutorial(*words):
    return subprocess.check_output([ROOT / "tests/tutorial.sh", *words], text=True)


def test_the_tutorial_gives_what_it_describes():
    printed = follow_tutorial("commands", BINARY)
    _, alone, on_ranks, _ = re.findall(r"counts  (.*)", printed)
    assert alone == on_ranks
    assert all(Path(f"{name}.png").exists() for name in ["war", "sirs", "endemic"])
    levels = pd.read_csv("sirs.csv").groupby("vary_infection").mean_density_I.mean()
    assert levels[2] == 0 and levels[4] > 0.1 and levels.is_monotonic_increasing
    with h5py.File("sirs.h5") as run:
        peak = run["counts"][:, 1].max()
    assert follow_tutorial("python", sys.executable).split()[-1] == str(peak)


def prose(page):
    return re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings}


def test_every_link_leads_to_a_file_and_a_heading():
    links = [
        (page, *link.partition("#")[::2])
        for page in PAGES
        for link in re.findall(r"\]\((?!https:)([^)]+)\)", prose(page))
    ]
    broken = []
    for page, name, anchor in links:
        target = page.parent / name if name else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(f"{page.name}: {name}#{anchor}")
    assert len(links) > 100 and broken == []


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text()
    assert [page for page in PAGES[2:] if f"(docs/{page.name})" not in readme] == []
