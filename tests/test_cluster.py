"""A real one-node Slurm, in a namespace that has only loopback. It needs root."""

import os
import socket
import subprocess
import time

import pytest

from projects import BIN, PRESETS, Project
from samples import generate_triple_rows, write_rows

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not os.environ.get("LEXDIFF_TEST_SLURM"), reason="set LEXDIFF_TEST_SLURM"),
]

SLURM_SETTINGS = """
ClusterName=lexdiff SlurmUser=root SlurmctldHost={node}(127.0.0.1) AuthInfo=socket={directory}/munge
StateSaveLocation={directory} SlurmdSpoolDir={directory}/node
SlurmctldPidFile={directory}/c.pid SlurmdPidFile={directory}/d.pid
ProctrackType=proctrack/linuxproc TaskPlugin=task/none MpiDefault=none MailProg=/bin/true
SelectType=select/cons_tres SelectTypeParameters=CR_Core_Memory
SchedulerParameters=batch_sched_delay=0
SlurmdParameters=config_overrides ReturnToService=2
"""
NODE_SETTINGS = """
NodeName={node} NodeAddr=127.0.0.1 CPUs=2 RealMemory=16000
PartitionName=all Nodes=ALL Default=YES State=UP
"""
# A second address, or name look-ups conclude that there is no IPv4. Ending the shell ends all.
START_SCRIPT = """
ip link set lo up && ip address add 127.0.0.2/8 dev lo && mount --bind . /etc/slurm
mungekey --keyfile key
munged --force --key-file $PWD/key --socket $PWD/munge \
  --pid-file $PWD/m.pid --seed-file $PWD/seed --log-file $PWD/m.log
slurmctld -D & slurmd -D &
touch started; read -r _; kill $(jobs -p) $(cat m.pid)
"""
SHORT_TIMEOUTS = ("--seconds-between-status-checks", 1, "--retries", 0, "--latency-wait", 3)
SLURM = (
    "--workflow-profile",
    "slurm",
    "--slurm-init-seconds-before-status-checks",
    1,
    *SHORT_TIMEOUTS,
)


@pytest.fixture(scope="module")
def on_cluster(tmp_path_factory):
    directory = tmp_path_factory.mktemp("slurm")
    settings = "\n".join(SLURM_SETTINGS.split()) + NODE_SETTINGS
    (directory / "slurm.conf").write_text(
        settings.format(node=socket.gethostname().partition(".")[0], directory=directory)
    )
    with subprocess.Popen(
        ["unshare", "--net", "--mount", "bash", "-c", START_SCRIPT],
        cwd=directory,
        stdin=subprocess.PIPE,
    ) as shell:
        Project(directory).wait_for_file(shell, "started")
        enter = ["nsenter", "--target", str(shell.pid), "--net", "--mount"]
        deadline = time.monotonic() + 60
        while b"idle" not in subprocess.run([*enter, "sinfo"], capture_output=True).stdout:
            assert time.monotonic() < deadline
            time.sleep(0.5)
        yield lambda project, *arguments, **options: project.run_command(
            *enter,
            "env",
            "--chdir",
            project.directory,
            BIN / "lexdiff",
            "run",
            *arguments,
            **options,
        )


@pytest.mark.extended
def test_slurm_output_matches_local_bytes(on_cluster, tmp_path):
    grid = {"dimensions": [50], "windows": [2, 5]}
    cluster, local = (
        Project(tmp_path / name, config="grid.yaml").set_config(table1=grid)
        for name in ("cluster", "local")
    )
    log = on_cluster(
        cluster, "table1", "--verbose", "--preset", "demo", *SLURM, "--configfile", "grid.yaml"
    )
    assert log.count("has been submitted with SLURM jobid") == 7
    local.run_snakemake("table1", "--configfile", PRESETS / "demo.yaml", "grid.yaml")
    outputs = ("results/demo/*.csv", "results/demo/word2vec/*/*/*/*.npy")
    assert len(local.hash_files(*outputs)) == 6
    assert cluster.hash_files(*outputs) == local.hash_files(*outputs)


@pytest.mark.parametrize(
    "profile",
    [SLURM, ("--workflow-profile", "cluster-generic", *SHORT_TIMEOUTS)],
    ids=["slurm", "generic"],
)
def test_failed_job_is_reported_with_its_log(on_cluster, project, profile):
    project = Project(project.directory.rename(project.directory.with_name("project")))
    (project / "test.csv").write_text("a,b,c,maybe\n")
    assert "test.csv, line 1: the label 'maybe'" in on_cluster(
        project, "attributes_table3", *profile, fails=True
    )
    if "cluster-generic" in profile:
        write_rows(project / "test.csv", generate_triple_rows(2))
        on_cluster(project, "attributes_table3", *profile)
        assert len(project.read_table("attributes_table3")) == 2
    gpu = ("--set-resources", "read_pairs:gpu=1")
    output = on_cluster(project, "results/datasets/own", *profile, *gpu, fails=True)
    assert "Invalid generic resource" in output  # it was asked for, and this node has none
