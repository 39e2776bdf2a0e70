"""Other transports, the other MPI, and the wrong launcher."""

import json
import os
import subprocess
from pathlib import Path

import pytest
from conftest import BINARY, assert_same, contents, run, stored, summary

WORLDS = ["grid --size 1000x700 --boundary periodic", "bots --counts 13000"]
RUN = "--seed 5 --steps 40 --snapshot-every 10"


def over_mpich(ranks, program, arguments):
    launcher = ["mpiexec.mpich", "-launcher", "fork", "-localhost", "127.0.0.1"]
    words = [*launcher, "-n", str(ranks), program, *arguments.split()]
    loopback = {"UCX_TLS": "self,sm", "MPIEXEC_TIMEOUT": "300"}
    return subprocess.run(
        words, env=os.environ | loopback, check=False, capture_output=True, text=True
    )


@pytest.mark.parametrize("world", WORLDS)
def test_tcp_gives_the_same_bits(world):
    tcp = ["env", "OMPI_MCA_btl=self,tcp", "OMPI_MCA_btl_tcp_if_include=lo"]
    alone = summary(0, f"{world} {RUN} -o alone.h5")
    verbose = [*tcp, "OMPI_MCA_btl_base_verbose=30"]
    job = run(4, f"{world} {RUN} -o run.h5 --time-limit 1ms", 75, verbose)
    assert "btl: tcp: attempting to connect" in job.stderr
    assert summary(3, "resume run.h5", tcp)["digest"] == alone["digest"]
    assert_same(stored("run.h5"), stored("alone.h5"))


@pytest.mark.slow
@pytest.mark.parametrize("world", WORLDS)
def test_a_build_against_mpich_gives_the_same_bits(world):
    mpich = os.environ["RPS_HPC_MPICH"]
    assert "libmpich" in subprocess.check_output(["ldd", mpich], text=True)
    alone = summary(0, f"{world} {RUN} -o alone.h5")
    run(3, f"{world} {RUN} -o moved.h5 --time-limit 1ms", 75)
    for arguments in [f"{world} {RUN} -o run.h5", "resume moved.h5"]:
        result = json.loads(over_mpich(4, mpich, f"{arguments} --json").stdout)
        assert (result["ranks_used"], result["digest"]) == (4, alone["digest"])
        assert_same(stored(result["output"]), stored("alone.h5"))


@pytest.mark.slow
def test_mpichs_launcher_is_refused_for_a_build_against_open_mpi():
    job = over_mpich(3, BINARY, "grid --seed 1")
    assert job.returncode == 2 and job.stderr.count("world of one rank") == 1
    assert "Open MPI" in job.stderr and not contents()


def test_only_the_first_of_many_worlds_of_one_rank_speaks():
    # What MPICH's launcher tells its processes, which Open MPI does not listen to.
    for rank in [0, 1]:
        told = ["env", "PMI_SIZE=2", f"PMI_RANK={rank}", "OMPI_MCA_btl=self"]
        job = run(0, "grid --seed 1", 2, [*told, "OMPI_MCA_ess_singleton_isolated=1"])
        assert job.stderr.count("world of one rank") == 1 - rank
        assert not list(Path().iterdir())
