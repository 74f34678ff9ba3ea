"""Other people's machines: interpreters, conda, GPUs, Slurm's answers, Windows, dependencies."""

import ast
import os
import re
import shutil
import subprocess
import sys
import tomllib
from importlib import metadata
from pathlib import Path

import pytest
import torch
import yaml

import lexdiff
from lexdiff.hardware import count_usable_cores
from lexdiff.io.code_hash import find_imports
from lexdiff.models import devices
from projects import BIN, ROOT, Project
from samples import generate_topic_text, write_dwug


def write_script(path, body):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)


def test_jobs_need_no_executable_named_python(project, tmp_path):
    (directory := tmp_path / "system/bin").mkdir(parents=True)
    (directory / "python3").symlink_to(sys.executable)
    write_script(directory / "python", "exit 1")
    shutil.copy(Path(sys.prefix, "pyvenv.cfg"), directory.parent)
    (directory.parent / "lib").symlink_to(Path(sys.prefix, "lib"))
    target = "results/datasets/own"
    project.run_command(directory / "python3", "-m", "lexdiff", "run", target, PATH="/usr/bin:/bin")
    assert (project / target / "pairs.json").exists()


def test_conda_jobs_use_the_environments_interpreter(project, tmp_path):
    """Snakemake's activation is left out: the job's command runs with its variables set."""
    (project / "Snakefile").write_text(
        f"include: {str(ROOT / 'Snakefile')!r}\n"
        "import subprocess\n"
        "command = hooks.JOB_COMMAND.replace('{params.job:q}', 'x')\n"
        "command = command.replace('{log:q}', 'log').format()\n"
        "subprocess.run(['bash', '-c', command])\n"
        "sys.exit(0)\n"
    )
    write_script(tmp_path / "conda/bin/python", 'echo "conda python, PYTHONPATH=$PYTHONPATH."')
    project.snakefile = project / "Snakefile"
    output = project.run_snakemake(
        "--sdm", "conda", CONDA_PREFIX=str(tmp_path / "conda"), PYTHONPATH=""
    )
    assert "conda python, PYTHONPATH=." in output


@pytest.mark.skipif(torch.cuda.is_available(), reason="needs a machine whose GPU kernels fail")
def test_unusable_gpu_falls_back_to_the_cpu(transformers_directory, monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    assert devices.select_device.__wrapped__() == "cpu"
    with pytest.raises(lexdiff.LexdiffError, match="no device 'cuda'"):
        lexdiff.load(transformers_directory / "masked", device="cuda")


def test_thread_count_respects_the_affinity_mask(monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS")
    monkeypatch.setattr("psutil.cpu_count", lambda logical: 64)
    monkeypatch.setattr(os, "process_cpu_count", lambda: 3)
    assert count_usable_cores() == 3


UNKNOWN_JOB = "echo 'slurm_load_jobs error: Invalid job id specified' >&2; exit 1"


@pytest.mark.parametrize(
    ("squeue", "sacct", "expected"),
    [
        ("echo 'error: Socket timed out on send/recv operation' >&2; exit 1", "", "running"),
        ("", "", "running"),
        *((f"echo {state}", "", "running") for state in ("PENDING", "REQUEUED", "COMPLETING")),
        *((f"echo {state}", "", "failed") for state in ("FAILED", "TIMEOUT", "OUT_OF_MEMORY")),
        ("echo COMPLETED", "", "success"),
        (UNKNOWN_JOB, "echo '  COMPLETED '", "success"),
        (UNKNOWN_JOB, "exit 1", "failed"),
    ],
)
def test_cluster_job_fails_only_when_slurm_says_so(tmp_path, squeue, sacct, expected):
    write_script(tmp_path / "squeue", squeue)
    write_script(tmp_path / "sacct", sacct)
    profile = yaml.safe_load((ROOT / "profiles/cluster-generic/config.yaml").read_bytes())
    command = f"{profile['cluster-generic-status-cmd']} '7'"
    assert (
        Project(tmp_path).run_command("sh", "-c", command, PATH=f"{tmp_path}:/usr/bin:/bin")
        == f"{expected}\n"
    )


def test_workflow_refuses_windows_by_name(monkeypatch):
    from lexdiff.cli.launcher import run_workflow

    monkeypatch.setattr(sys, "platform", "win32")
    with pytest.raises(lexdiff.LexdiffError, match=r"Windows.*WSL"):
        run_workflow([], None, None, False)


# No chown, no rename over a directory, and an error for text I/O in the locale's encoding.
WINDOWS_PRELUDE = """
import os, shlex, sys, warnings
del os.chown
def replace(source, destination, replace=os.replace):
    if os.path.isdir(destination):
        raise PermissionError(13, "Access is denied", str(destination))
    replace(source, destination)
os.replace = replace
warnings.filterwarnings("error", category=EncodingWarning, module="lexdiff")
from lexdiff.cli import main
for command in sys.argv[1:]:
    sys.argv = ["lexdiff", *shlex.split(command)]
    main()
"""


@pytest.mark.slow
def test_commands_run_under_windows_restrictions(save, tmp_path):
    write_dwug(tmp_path / "dwug")
    save("text.txt", generate_topic_text(100))
    save("words.txt", "river\n")
    Path("model").mkdir()
    commands = [
        "train text.txt -o model --dimensions 4",
        *["export model -o vectors.txt", "score dwug --model model -o scores.csv"] * 2,
        "usages a=text.txt b=text.txt --words words.txt -o usages.csv",
        "change usages.csv --model model --report page.html",
    ]
    subprocess.run(
        [sys.executable, "-X", "warn_default_encoding", "-c", WINDOWS_PRELUDE, *commands],
        check=True,
    )
    assert "river" in Path("page.html").read_text()


def test_output_may_be_named_like_a_default_option(save):
    save("pairs.csv", "lemma,sentence1,sentence2\nbank,river bank,water bank\n")
    for _ in range(2):
        command = [BIN / "lexdiff", "score", "pairs.csv", "--model=v.vec", "--output=english/a.csv"]
        subprocess.run(command, check=True)
    assert Path("english/a.csv").read_text().endswith("0.8,False\n")


def test_declared_dependencies_match_the_imports():
    def normalize_name(name):
        return re.match(r"[\w.-]+", name)[0].lower().replace("_", "-")

    distributions = metadata.packages_distributions()
    imported = {
        normalize_name(distributions[package][0])
        for path in (ROOT / "workflow/lexdiff").rglob("*.py")
        for name in find_imports(ast.parse(path.read_bytes()), "lexdiff")
        if (package := name.partition(".")[0]) not in {"lexdiff", *sys.stdlib_module_names}
    }
    declared = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    # gensim has no wheel, and torch's ONNX exporter imports onnxscript without declaring it.
    assert imported - {"gensim"} | {"onnxscript"} == set(map(normalize_name, declared))
