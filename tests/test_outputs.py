"""What `-o` does to files, links and pipes; and the options that every command has."""

import os
import subprocess
from pathlib import Path

import pytest

import lexdiff
from lexdiff.storage.outputs import output
from projects import BIN

USES = "id,lemma,sentence\nu7,bank,water bank\n"


def run(*arguments, given=""):
    return subprocess.run(
        [BIN / "lexdiff", *arguments], input=given, capture_output=True, text=True
    )


@pytest.mark.parametrize("name", ["uses.csv", "link.csv", "hard.csv", "model/words.txt"])
def test_an_input_is_refused_under_any_name(save, name):
    inputs = [Path(save("uses.csv", USES)), Path(save("model/words.txt", USES)).parent]
    os.symlink("uses.csv", "link.csv")
    os.link("uses.csv", "hard.csv")
    with pytest.raises(lexdiff.LexdiffError, match="is an input"), output(Path(name), inputs):
        pass
    assert Path(name).read_text() == USES


def test_commands_and_methods_name_their_inputs(save):
    assert (
        "is an input"
        in run("encode", save("u.csv", USES), "--model", "v.vec", "-o", "u.csv").stderr
    )
    with pytest.raises(lexdiff.LexdiffError, match="is an input"):
        lexdiff.load("v.vec").export("v.vec")


def test_a_link_and_a_mode_survive_and_a_failure_changes_nothing(save):
    (real := Path(save("far/real", "old"))).chmod(0o600)
    os.symlink(real, "link")
    with output(Path("link")) as stream:
        stream.write(b"new")
    with pytest.raises(ZeroDivisionError), output(Path("link")) as stream:
        stream.write(b"%d" % (1 // 0))
    assert (Path("link").is_symlink(), real.read_text(), real.stat().st_mode & 0o777) == (
        True,
        "new",
        0o600,
    )
    assert os.listdir("far") == ["real"]


def test_a_pipe_is_written_into(save):
    os.mkfifo("pipe")
    with open(os.open("pipe", os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        lexdiff.load("v.vec").export("pipe")
        assert reader.read().startswith(b"5 2\nriver 1 0\n")
    assert Path("pipe").is_fifo()


def test_standard_input_and_output_and_the_ids(save):
    assert run("encode", "-", "--model", "v.vec", given=USES).stdout == "4,3\n"
    run("encode", "-", "--model", "v.vec", "-o", "u.npy", given=USES)
    assert Path("u.npy.ids.csv").read_text() == "id,lemma,sentence\nu7,bank,water [[bank]]\n"
    assert sorted(os.listdir()) == ["cache", "u.npy", "u.npy.ids.csv", "v.vec"]


@pytest.mark.slow
def test_a_corpus_from_a_pipe_keeps_its_start_and_quiet_is_quiet(save):
    text = "opening words\n" + "a river runs\n" * 2000
    assert run("train", "-", "-o", "m", "--min-count", "1", "--quiet", given=text).stderr == ""
    assert set(lexdiff.load("m").vectors.words) == set(text.split())


def test_skipped_rows_are_listed_and_the_others_keep_their_scores(save):
    rows = "n,lemma,sentence1,sentence2\n1,Bank,nichts,Bank\n2,Haus,river Häuser,water Haus\n"
    done = run(
        "score", save("p.csv", rows), "--model", "v.vec", "--skip-bad-rows", "--language", "de"
    )
    assert done.stdout.splitlines()[1:] == ["2,Haus,river Häuser,water Haus,0.8,False"]
    assert "Skipped p.csv, line 2: in sentence1, no word is a form" in done.stderr


def test_version():
    assert run("--version").stdout.startswith("lexdiff 0.")
