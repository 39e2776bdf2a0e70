"""Prints the licences of the crates that are compiled into the Python package."""

import json
import subprocess
from pathlib import Path


def cargo(arguments: str) -> str:
    return subprocess.check_output(["cargo", *arguments.split(), "--locked"], text=True)


def main() -> None:
    tree = cargo("tree --package rps-hpc-python --edges normal --prefix none")
    linked = {tuple(line.split()[:2]) for line in tree.splitlines()}
    for crate in json.loads(cargo("metadata --format-version 1"))["packages"]:
        name, version = crate["name"], crate["version"]
        if crate["source"] and (name, f"v{version}") in linked:
            print(f"======== {name} {version}: {crate['license']}\n")
            for path in sorted(Path(crate["manifest_path"]).parent.iterdir()):
                if path.is_file() and path.name.upper().startswith(("LICEN", "COPY")):
                    print(path.read_text(encoding="utf-8"))


if __name__ == "__main__":
    main()
