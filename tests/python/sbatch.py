"""Submitting the scripts in jobs/ to the tests' own SLURM."""

import os
import re
import subprocess
from pathlib import Path

from conftest import BINARY, ROOT, wait_for

LAUNCHERS = ["srun --mpi=pmix", "mpirun"]


def set_site(monkeypatch, interface, transports):
    assert os.environ.get("RPS_TEST_CLUSTER"), "never submit to a real cluster"
    for name, value in {
        "RPS_HPC": str(BINARY),
        "OMPI_ALLOW_RUN_AS_ROOT": "1",
        "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
        "OMPI_MCA_oob_tcp_if_include": interface,
        "OMPI_MCA_btl_tcp_if_include": interface,
        "OMPI_MCA_pml": "ob1",
        "OMPI_MCA_btl": transports,
        "OMPI_MCA_mpi_yield_when_idle": "1",
        "OMPI_MCA_hwloc_base_binding_policy": "none",
    }.items():
        monkeypatch.setenv(name, value)


def slurm(*words):
    return subprocess.check_output(words, text=True, timeout=60).strip()


def submit(script, options="", flags="", jobs=ROOT / "jobs"):
    words = [*options.split(), jobs / f"{script}.sbatch", *flags.split()]
    return slurm(jobs / "submit", "--parsable", *words)


def field(job, name):
    return re.findall(rf"\b{name}=(\S+)", slurm("scontrol", "show", "job", job))


def log():
    return "".join(path.read_text() for path in sorted(Path().glob("slurm-*.out")))


def finish(job, state="COMPLETED"):
    active = {"PENDING", "RUNNING", "COMPLETING", "REQUEUED"}
    wait_for(lambda: not active & set(field(job, "JobState")), seconds=180)
    assert set(field(job, "JobState")) == {state}, log()
