"""The `lexdiff` command: its parser, its outputs and its error messages."""

import inspect
import io
import re
import shlex
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from gensim.models import KeyedVectors
from scipy import stats
from scipy.spatial import distance

import lexdiff
from lexdiff.cli.commands import COMMANDS
from lexdiff.cli.parser import parse_arguments
from projects import BIN, ROOT, Project, create_tiny_project
from samples import generate_topic_text, write_dwug, write_rows

DOCUMENTED_COMMANDS = """run init models train export score compare tune benchmark evaluate encode
    usages senses change attribute""".split()


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    project = create_tiny_project(tmp_path_factory.mktemp("cli") / "my project")
    options = ("--dimensions", 8, "--sample", 0)
    project.run_command(BIN / "lexdiff", "train", "my texts/*.txt", "-o", "my model", *options)
    return project


def read_output(project, *arguments):
    output = subprocess.check_output(
        [BIN / "lexdiff", *arguments, "--model", "my model"], cwd=project.directory
    )
    return pd.read_csv(io.BytesIO(output), keep_default_na=False, na_values=[""])


@pytest.mark.parametrize("command", sorted({*DOCUMENTED_COMMANDS, *COMMANDS}))
def test_help_example_parses(command, capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "200")
    with pytest.raises(SystemExit):
        parse_arguments([command, "--help"])
    example = re.search("example: lexdiff ([^>\n]*)", capsys.readouterr().out)[1]
    arguments = parse_arguments(shlex.split(example))
    assert arguments.command is COMMANDS[command]
    assert command == "run" or not arguments.forwarded


@pytest.mark.parametrize(
    ("command_line", "function"),
    [
        ("score a", lexdiff.load),
        ("compare a b", lexdiff.Model.compare),
        ("export a -o b", lexdiff.Model.export),
        ("evaluate a", lexdiff.Model.evaluate),
        ("tune a -o b", lexdiff.Model.tune),
        ("change a", lexdiff.Model.change),
        ("attribute a", lexdiff.Model.judge_all),
        ("usages a --words b", lexdiff.usages),
    ],
)
def test_command_defaults_match_the_api(command_line, function):
    arguments = vars(parse_arguments(command_line.split()))
    for name, parameter in inspect.signature(function).parameters.items():
        assert parameter.default in (parameter.empty, arguments.get(name, parameter.empty))


@pytest.mark.parametrize("layers", ["--layers -2,-1", "--layers=-2,-1", "--layers -2 -1"])
def test_negative_layers_parse(layers):
    arguments = parse_arguments(f"score {layers} pairs.csv -q".split())
    assert (arguments.layers, arguments.pairs, arguments.quiet) == ([-2, -1], "pairs.csv", True)


def test_only_run_forwards_unknown_arguments():
    assert parse_arguments("run table1 --preset demo -q -n".split()).forwarded == [
        "table1",
        "-q",
        "-n",
    ]
    with pytest.raises(SystemExit):
        parse_arguments("score pairs.csv -n".split())


def test_help_and_planning_skip_slow_imports():
    program = (
        "import sys, lexdiff.cli.parser, lexdiff.pipeline.hooks; lexdiff.cli.parser.build_parser();"
        "print({'numpy', 'torch', 'pandas'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", program]) == b"set()\n"


def test_score_keeps_columns_and_order_and_reads_its_own_output(trained):
    rows = [
        ["id", "lemma", "sentence1", "sentence2", "start1", "end1"],
        ["007", "null", "=1+1 river null", "boat nulls", 11, 15],
        ["nan", "bank", "the bank", "money bank", 4, 8],
    ]
    write_rows(trained / "odd.csv", rows, delimiter=";")
    (trained / "scored.csv").write_bytes(
        subprocess.check_output(
            [BIN / "lexdiff", "score", "odd.csv", "--model", "my model"], cwd=trained.directory
        )
    )
    rescored = read_output(trained, "score", "scored.csv")
    added_columns = ["input_similarity", "input_unknown", "similarity", "unknown"]
    assert rescored.columns.tolist() == [*rows[0], *added_columns]
    assert rescored["unknown"].tolist() == [False, True]
    assert rescored[["id", "lemma", "sentence1"]].to_numpy().tolist() == [
        ["007", "null", "'=1+1 river null"],
        ["nan", "bank", "the bank"],
    ]
    expected = [lexdiff.load(trained / "my model").similarity("river [[x]]", "boat [[x]]"), np.nan]
    np.testing.assert_allclose(rescored[["similarity", "input_similarity"]].T, [expected] * 2)


def test_evaluate_agrees_with_score_and_with_a_dataframe(trained):
    scored, evaluated = (
        read_output(trained, command, "pairs.csv") for command in ("score", "evaluate")
    )
    assert evaluated["protocol"].tolist() == ["unsupervised", "all", "lemma"]
    assert evaluated["rho"][0] == pytest.approx(
        stats.spearmanr(scored["similarity"], scored["rating"]).statistic
    )
    frame = pd.read_csv(trained / "pairs.csv").sample(frac=1, random_state=0)
    from_frame = lexdiff.load(trained / "my model").score(frame)
    np.testing.assert_allclose(from_frame["similarity"].sort_index(), scored["similarity"])


@pytest.mark.slow
def test_export_and_attribute_agree_with_gensim(trained):
    for side in ("word", "context"):
        trained.run_command(
            BIN / "lexdiff", "export", "my model", "-o", f"{side}.bin", "--vectors", side
        )
    word, context = (
        KeyedVectors.load_word2vec_format(trained / f"{side}.bin", binary=True)
        for side in ("word", "context")
    )
    judged = read_output(trained, "attribute", "boat", "money", "fish").iloc[0]
    np.testing.assert_allclose(
        judged[["score1", "score2"]].astype(float),
        word.cosine_similarities(word["fish"], context[["boat", "money"]]),
        atol=1e-6,
    )
    assert judged["prediction"] == 1
    unknown = read_output(trained, "attribute", "zzz", "money", "fish").iloc[0]
    assert np.isnan(unknown["score1"])
    assert (unknown["prediction"], unknown["unknown_word"]) == (0, True)
    assert len(read_output(trained, "attribute", "test.csv")) == len(
        (trained / "test.csv").read_text().splitlines()
    )


def test_change_is_the_mean_distance_between_the_encoded_groups(trained):
    write_dwug(trained / "dwug", ["bank"], judged=False)
    trained.run_command(BIN / "lexdiff", "encode", "dwug", "--model", "my model", "-o", "uses.npy")
    vectors = np.load(trained / "uses.npy")
    units = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    change = read_output(trained, "change", "dwug", "--between", "grouping")
    assert change["distance"].item() == pytest.approx(
        np.mean(1 - units[:3] @ units[3:].T), abs=1e-6
    )
    within = [distance.pdist(side, "cosine").mean() for side in (units[:3], units[3:])]
    assert change["within"].item() == pytest.approx(np.mean(within), abs=1e-6)


@pytest.mark.parametrize("output_exists", [False, True])
def test_interrupted_training_keeps_its_checkpoint(trained, tmp_path, monkeypatch, output_exists):
    def interrupt_training(corpus, run, checkpoint):
        checkpoint.save(1, {"word": np.zeros(1)})
        raise KeyboardInterrupt

    monkeypatch.setattr("lexdiff.models.static.word2vec.train_word2vec", interrupt_training)
    if output_exists:
        (tmp_path / "model").mkdir()
    with pytest.raises(KeyboardInterrupt):
        lexdiff.train(trained / "my texts", tmp_path / "model")
    assert list(tmp_path.glob(".model.partial/*.npz"))


def test_flat_list_instead_of_triples_raises_lexdiff_error(trained):
    with pytest.raises(lexdiff.LexdiffError, match=r"expected \(word1, word2, attribute"):
        lexdiff.load(trained / "my model").judge_all(["boat", "loan", "fish"])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["score", "absent.csv", "--model", "my model"], "absent.csv: no such file"),
        (["score", "pairs.csv", "--model", "./absent"], "no such file or directory"),
        (["score", "pairs.csv", "--model", "my texts"], "not a lexdiff model directory"),
        (["score", "glossary.csv", "--model", "my model"], "has no column lemma"),
        (["score", "comma.csv", "--model", "my model"], "line 2: 4 cells for 3 columns"),
        (["attribute", "feature.csv", "--model", "my model"], "has no column attribute"),
        (["attribute", "concept.csv", "--model", "my model"], "only concept1, concept2, feature"),
        (["export", "absent", "-o", "a.txt"], "absent: no such file or directory"),
        (
            ["score", "pairs.csv", "--model", "results/models/attributes"],
            "attributes_best` builds it",
        ),
        (["evaluate", "constant.csv", "--model", "my model"], "every pair has the rating 1"),
        (["train", "my texts", "-o", "my model"], "already exists"),
        (["train", "my texts", "-o", "new", "--window", "0"], "window: "),
        (["run", "--preset", "dmeo"], "must be one of demo"),
        (["init"], "already exists"),
    ],
)
@pytest.mark.slow
def test_user_error_prints_one_line_and_changes_nothing(trained, arguments, message):
    (trained / "comma.csv").write_text("lemma,sentence1,sentence2\nbar,a bar, too,bar\n")
    (trained / "feature.csv").write_text("word1,word2,feature\nboat,loan,fish\n")
    (trained / "concept.csv").write_text("concept1,concept2,feature\nboat,loan,fish\n")
    (trained / "constant.csv").write_text("lemma,sentence1,sentence2,rating\nbar,bar,bars,1\n")
    before = trained.hash_files("*.*", "my model/*")
    (line,) = trained.run_command(BIN / "lexdiff", *arguments, fails=True).splitlines()
    assert message in line
    assert trained.hash_files("*.*", "my model/*") == before


@pytest.mark.slow
def test_documented_commands_and_code_run(tmp_path, transformers_directory):
    """Run the code blocks in order. One that starts with `# FILE` is saved instead."""
    project = Project(tmp_path)
    write_dwug(project / "dwug")
    (project / "texts").mkdir()
    (project / "texts/a.txt").write_text(generate_topic_text(300))
    (project / "mirror").mkdir()
    (project / "mirror/FacebookAI--roberta-base").symlink_to(transformers_directory / "masked")
    environment = {"PATH": f"{BIN}:/usr/bin:/bin", "LEXDIFF_MIRROR": str(project / "mirror")}
    text = "".join((ROOT / "docs" / page).read_text() for page in ("walk-through.md", "library.md"))
    blocks = re.findall(r"```(sh|yaml|python)\n(.*?)```", text, re.DOTALL)
    for language, code in blocks:
        if header := re.match(r"# ([\w.-]+)\n", code):
            (project / header[1]).write_text(code)
        else:
            interpreter = ["bash", "-ec"] if language == "sh" else [sys.executable, "-c"]
            project.run_command(*interpreter, code, **environment)
    assert {language for language, _ in blocks} == {"sh", "yaml", "python"}
    assert project.read_table("table2").dropna()["representation"].nunique() == 3
