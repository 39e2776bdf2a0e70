"""The rules of docs/architecture.md about who may use whom."""

import graphlib
import re
from collections import defaultdict

from conftest import ROOT

SOURCE = ROOT / "src"
PAGE = (ROOT / "docs/architecture.md").read_text()


def code_of(path):
    """Without its comments and its tests."""
    code = re.split(r"#\[cfg\(.*test.*\nmod tests \{", path.read_text())[0]
    return re.sub(r"^\s*//.*", "", code, flags=re.MULTILINE)


MODULES = {
    tuple(part for part in name.with_suffix("").parts if part != "mod"): code_of(path)
    for path in SOURCE.rglob("*.rs")
    if "test" not in str(name := path.relative_to(SOURCE))
    and str(name) not in ["lib.rs", "main.rs"]
}


def paths_in(code):
    for path, group in re.findall(
        r"\b((?:crate|super|self)(?:::\w+)+|super)(?:::\{(.*?)\})?", code, re.DOTALL
    ):
        for last in re.findall(r"\w+", group) or [""]:
            yield (*path.split("::"), last)


def owner(module, path):
    """The module that defines what a path names, behind any re-export."""
    for part in path:
        if part in ["crate", "super"]:
            module = module[:-1] if part == "super" else ()
        elif (*module, part) in MODULES:
            module = (*module, part)
        elif part and part != "self":
            exports = "".join(
                re.findall(r"pub use .*?;", MODULES.get(module, ""), re.DOTALL)
            )
            return next(
                (owner(module, to) for to in paths_in(exports) if part in to[-2:]),
                module,
            )
    return module


IMPORTS = {
    (module, owner(module, path))
    for module, code in MODULES.items()
    for path in paths_in(code)
}


def test_a_folder_uses_only_its_own_row_and_those_below():
    table = PAGE.split("| In `src/`")[1].split("\n\n")[0]
    rows = [
        re.findall(r"`(\w+)(?:/|\.rs)`", line.split("|")[1])
        for line in table.splitlines()[2:]
    ]
    row = {name: number for number, names in enumerate(rows) for name in names}
    assert len(IMPORTS) > 500 and set(row) == {module[0] for module in MODULES}
    assert [
        pair for pair in IMPORTS if pair[1] and row[pair[1][0]] < row[pair[0][0]]
    ] == []


def test_the_page_names_only_files_that_exist():
    names = re.findall(r"(?<![\w/.])((?:[a-z_]+/)+(?:\w+\.(?:rs|py|sh))?)", PAGE)
    missing = [
        name
        for name in names
        if not (SOURCE / name).exists() and not (ROOT / name).exists()
    ]
    assert len(names) > 50 and missing == []


def test_no_two_files_or_folders_use_each_other():
    graph = defaultdict(set)
    for user, used in IMPORTS:
        for depth, (a, b) in enumerate(zip(user, used, strict=False), 1):
            if a != b:
                graph[user[:depth]].add(used[:depth])
                break
    graphlib.TopologicalSorter(graph).prepare()


def test_libraries_and_flags_stay_in_their_folders():
    for pattern, allowed in [
        (r"\bclap::|signal_hook|set_hook|current_exe|process::exit", ["cli"]),
        (r"(?<![\w-])--(?!mpi)[a-z]", ["cli"]),
        (r"^use mpi::", ["parallel/mpi", "models/duel", "cli/duel"]),
        (r"\bhdf5(_sys)?::", ["store"]),
        (r"\bstatrs::", ["statistics"]),
        # Only the run loop advances a model, but a model may be made of others.
        (
            r"\.advance_unless\(",
            ["simulation/run", "simulation/split_model", "kinetics", "world/model"],
        ),
        # A setting's default names a schedule too, but matches on none.
        (r"(?<!Schedule = )\bSchedule::[A-Z]", ["kinetics", "models/war_game"]),
    ]:
        users = [
            "/".join(module)
            for module, code in MODULES.items()
            if re.search(pattern, code, re.MULTILINE)
        ]
        assert (
            users
            and [user for user in users if not user.startswith(tuple(allowed))] == []
        )
