"""SIGKILL, and then the documented command, gives the uninterrupted result."""

import shutil

import pytest

from projects import BIN, declare_source
from samples import generate_topic_text

pytestmark = pytest.mark.slow

RUN = (BIN / "lexdiff", "run", "table1", "--cores", "1")
OUTPUTS = (
    "results/table1.csv",
    "results/corpora/*/*.bin",
    "results/word2vec/*/*/*/*.npy",
)


@pytest.fixture
def large_project(project, host, tmp_path):
    (directory := tmp_path / "text").mkdir()
    (directory / "text.txt").write_text(generate_topic_text(2000) * 30)
    host.files["/text.txt"] = (directory / "text.txt").read_bytes()
    return project.set_config(
        sources={"text": declare_source(directory, url=host.url)}, corpora__mine={"source": "text"},
        table1__windows=[2], word2vec__epochs=5, checkpoint_minutes=0,
    )  # fmt: skip


def test_run_resumes_after_a_kill_in_each_stage(large_project, host):
    host.faults = ["hang"]
    run = large_project.start_process(*RUN)
    large_project.wait_for_file(run, "data/download/*/*/partial/files/*.part", size=1_000_000)
    assert "Another run is active" in large_project.run_command(*RUN, fails=True)
    large_project.kill_process(run)
    for stage in ("*prepare_corpus/*/partial/shard", "*train_word2vec/*/partial/checkpoint.npz"):
        large_project.wait_for_file(
            run := large_project.start_process(*RUN), f"data/derived/{stage}"
        )
        large_project.kill_process(run)
        assert not (large_project / "results/table1.csv").exists()
    assert "Resuming from the checkpoint" in large_project.run_command(*RUN, "--verbose")
    assert [start > 0 for _, start in host.requests] == [False, True]
    resumed = large_project.hash_files(*OUTPUTS)

    for directory in ("data", "results", ".snakemake"):
        shutil.rmtree(large_project / directory)
    large_project.run_command(*RUN)
    assert len(resumed) == 8
    assert large_project.hash_files(*OUTPUTS) == resumed
