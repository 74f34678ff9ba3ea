"""The subcommands and their registry. docs/architecture.md says how to add one.

A function's docstring is its help text. Slow imports are local, so that `--help` is fast.
"""

import sys
from argparse import Namespace
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path
from typing import TYPE_CHECKING

import lexdiff
from lexdiff.cli.arguments import Argument, derive_arguments, get_options, parse_path
from lexdiff.config import options
from lexdiff.config.data import CorpusOptions
from lexdiff.config.models import Word2VecRun
from lexdiff.config.options import InputOptions, ModelOptions
from lexdiff.config.tasks import SenseOptions
from lexdiff.config.types import BENCHMARKS
from lexdiff.data.datasets.layouts import add_label_files
from lexdiff.errors import LexdiffError
from lexdiff.io.outputs import require_writable, validate_suffix
from lexdiff.paths import READY_ATTRIBUTES, READY_MODELS, expand_paths, is_stream
from lexdiff.text.stopwords import get_stopword_source

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Command:
    """A registry entry. A table that `function` returns is written to `--output`."""

    function: Callable[[Namespace], pd.DataFrame | None]
    example: str
    arguments: Sequence[Argument] = ()
    terminal_columns: Sequence[str] = ()  # a terminal gets only these, rounded
    is_workflow: bool = False  # the workflow chooses its own cache directories
    forwards_arguments: bool = False  # unknown arguments go to Snakemake


def _list_input_paths(arguments: Namespace, *data: str) -> list[Path]:
    """Return the paths of `data`, the model and the stop list, which no output may overwrite."""
    paths = [str(READY_ATTRIBUTES.parent) if arguments.model in READY_MODELS else arguments.model]
    if not (
        arguments.stopwords in ("auto", "english", "none")
        or get_stopword_source(arguments.stopwords)
    ):
        paths.append(arguments.stopwords)
    return [*add_label_files(expand_paths(data)), *map(parse_path, paths)]


def _load_model(
    arguments: Namespace, *data: str, suffixes: Sequence[str] = (".xlsx",)
) -> lexdiff.Model:
    """Validate `--output` before any slow work, then load the model. `data` are the inputs."""
    require_writable(arguments.output, _list_input_paths(arguments, *data))
    validate_suffix(arguments.output, "CSV", suffixes)
    return lexdiff.load(**get_options(arguments, ModelOptions))


def launch_workflow(arguments: Namespace) -> None:
    """Run the workflow in this directory. Targets and other options go to Snakemake."""
    from lexdiff.cli.launcher import run_workflow

    sys.exit(
        run_workflow(arguments.forwarded, arguments.preset, arguments.snakefile, arguments.verbose)
    )


def init_config(arguments: Namespace) -> None:
    """Write a commented config.yaml: a short one for your own data, or else the default one."""
    from lexdiff.cli.new_project import create_project

    create_project(arguments.corpus, arguments.pairs)


def manage_store(arguments: Namespace) -> None:
    """List the workflow's models and corpora, and whether the config still uses them."""
    from lexdiff.cli.inventory import Inventory

    inventory = Inventory(arguments.preset, arguments.configfile)
    if arguments.remove and arguments.remove_unused:
        raise LexdiffError("Expected only one of --remove and --remove-unused")
    if arguments.remove:
        inventory.remove_outputs(arguments.remove)
    elif arguments.remove_unused:
        inventory.remove_unused(arguments.yes)
    else:
        inventory.print_entries()


def train_vectors(arguments: Namespace) -> None:
    """Train word and context vectors on any text."""
    keywords = get_options(arguments, Word2VecRun, CorpusOptions)
    lexdiff.train(arguments.corpus, arguments.output_directory, **keywords)


def export_vectors(arguments: Namespace) -> None:
    """Write a model's vectors in word2vec's format, for gensim and others."""
    lexdiff.load(arguments.model).export(arguments.output, arguments.vectors)


def score_pairs(arguments: Namespace) -> pd.DataFrame:
    """Print the pairs as CSV, with a similarity column."""
    model = _load_model(arguments, arguments.pairs)
    return model.score(arguments.pairs, **get_options(arguments, InputOptions))


def compare_usages(arguments: Namespace) -> pd.DataFrame:
    """Print the similarity of two usages, each with its target marked as [[word]]."""
    keywords = get_options(arguments, options.CompareOptions)
    return _load_model(arguments).compare(arguments.first, arguments.second, **keywords)


def tune_model(arguments: Namespace) -> pd.DataFrame:
    """Adapt a model to your ratings, and print held-out rho before and after."""
    keywords = get_options(arguments, options.TuneOptions, InputOptions)
    return _load_model(arguments).tune(arguments.pairs, arguments.output_directory, **keywords)


def run_benchmarks(arguments: Namespace) -> pd.DataFrame:
    """Print a model's scores on standard test sets, with the published scores."""
    return _load_model(arguments).benchmark(arguments.names)


def evaluate_pairs(arguments: Namespace) -> pd.DataFrame:
    """Print Spearman's rho against a rating column, unsupervised and with two kinds of folds."""
    keywords = get_options(arguments, options.EvaluateOptions, InputOptions)
    return _load_model(arguments, arguments.pairs).evaluate(arguments.pairs, **keywords)


def encode_usages(arguments: Namespace) -> None:
    """Write one vector for each usage, as .npy, .csv or .tsv, and their ids to FILE.ids.csv."""
    from lexdiff.io.csv_files import write_matrix

    output, usages, suffixes = arguments.output, arguments.usages, (".npy", ".csv", ".tsv")
    if not is_stream(output) and output.suffix.lower() not in suffixes:
        raise LexdiffError(f"--output must end in .npy, .csv or .tsv, got {output}")
    model = _load_model(arguments, usages, suffixes=suffixes)
    matrix, ids = model.encode_with_ids(usages, **get_options(arguments, InputOptions))
    write_matrix(matrix, ids, output, _list_input_paths(arguments, usages))


def _list_corpus_paths(arguments: Namespace) -> list[str]:
    if arguments.group_column or arguments.period is not None:
        return list(arguments.corpora)
    return [path for item in arguments.corpora if (path := item.partition("=")[2])]


def _require_distinct_outputs(arguments: Namespace, *names: str) -> None:
    paths = {name: path for name in ("output", *names) if (path := vars(arguments)[name])}
    for (first, path), (second, other_path) in combinations(paths.items(), 2):
        if path.resolve() == other_path.resolve():
            raise LexdiffError(f"--{second} and --{first} must differ, got {path} for both")


def sample_usages(arguments: Namespace) -> pd.DataFrame:
    """Print a sample of some words' usages in each of several corpora."""
    validate_suffix(arguments.output, "CSV", [".xlsx"])
    _require_distinct_outputs(arguments, "durel")
    require_writable(
        arguments.output, expand_paths([arguments.words, *_list_corpus_paths(arguments)])
    )
    keywords = get_options(arguments, options.UsagesOptions)
    return lexdiff.usages(arguments.corpora, arguments.words, **keywords)


def cluster_senses(arguments: Namespace) -> pd.DataFrame:
    """Print the usages, with a sense and its label."""
    keywords = get_options(arguments, SenseOptions, InputOptions)
    return _load_model(arguments, arguments.usages).senses(arguments.usages, **keywords)


def rank_change(arguments: Namespace) -> pd.DataFrame:
    """Print the lemmas, ranked by how much their meaning differs between groups."""
    _require_distinct_outputs(arguments, "report")
    keywords = get_options(arguments, options.ChangeOptions, InputOptions)
    return _load_model(arguments, arguments.usages).change(arguments.usages, **keywords)


def discover_words(arguments: Namespace) -> pd.DataFrame:
    """Print the words that changed most between groups or periods, with no word list."""
    _require_distinct_outputs(arguments, "report", "senses")
    model = _load_model(arguments, *_list_corpus_paths(arguments))
    keywords = get_options(arguments, options.DiscoverOptions)
    return lexdiff.discover(arguments.corpora, model, **keywords)


def classify_triples(arguments: Namespace) -> pd.DataFrame:
    """Predict whether an attribute is true of word 1 and not of word 2."""
    import pandas as pd

    words = arguments.words
    if len(words) == 1:
        return _load_model(arguments, words[0]).judge_all(words[0], arguments.skip_bad_rows)
    if len(words) != 3:
        raise LexdiffError(f"Expected WORD1 WORD2 ATTRIBUTE or one file of triples, got {words}")
    return pd.DataFrame([_load_model(arguments).judge(*words)])


# fmt: off
PRESET = Argument("--preset", help="demo, paper or paper-public.")
OUTPUT = Argument("-o", "--output", type=parse_path, metavar="FILE", help="CSV, .tsv or .xlsx.")
OUTPUT_DIRECTORY = Argument(
    "-o", "--output", dest="output_directory", required=True, metavar="DIR",
    help="A new model directory.",
)
PAIRS = Argument(
    "pairs", metavar="PAIRS",
    help="A table of lemma,sentence1,sentence2 (CSV, TSV, JSON, xlsx), a published dataset, or -.",
)
USAGES = Argument(
    "usages", metavar="USAGES", help="A table of lemma,sentence, or a DWUG directory."
)
CORPORA = Argument(
    "corpora", nargs="+", metavar="GROUP=CORPUS",
    help="A name, and a path or glob. With --period or --group-column, only paths.",
)
CHANGE_COLUMNS = ["part", "lemma", "change", "q", "changed_at", "gained", "lost", "reason"]
MODEL, INPUT = derive_arguments(ModelOptions), derive_arguments(InputOptions)
SKIP_BAD_ROWS = next(argument for argument in INPUT if "--skip-bad-rows" in argument.flags)

COMMANDS = {
    "run": Command(launch_workflow, "table1 report --preset demo --cores 2", [
        PRESET,
        Argument("-s", "--snakefile", type=Path, help="Your workflow, with lexdiff as a module."),
        Argument("--verbose", action="store_true", help="Show Snakemake's log, not progress."),
    ], is_workflow=True, forwards_arguments=True),
    "init": Command(init_config, "--corpus texts --pairs ratings.csv", [
        Argument("--corpus", nargs="+", metavar="PATH", help="Texts: files, directories or globs."),
        Argument("--pairs", metavar="FILE", help="A table of lemma,sentence1,sentence2,rating."),
    ], is_workflow=True),
    "models": Command(manage_store, "--remove-unused", [
        PRESET,
        Argument("--configfile", nargs="+", type=Path, default=[], help="The run's config files."),
        Argument("--remove-unused", action="store_true", help="Delete the entries not in use."),
        Argument("--yes", action="store_true", help="Do not ask for confirmation."),
        Argument("--remove", nargs="+", type=Path, metavar="PATH", help="Delete these outputs."),
    ], is_workflow=True),
    "train": Command(train_vectors, "texts/*.txt -o vectors --dimensions 300", [
        Argument("corpus", nargs="+", help="Files, directories or globs."),
        OUTPUT_DIRECTORY, *derive_arguments(Word2VecRun, CorpusOptions),
    ]),
    "export": Command(export_vectors, "vectors -o vectors.bin", [
        Argument("model", type=Path, metavar="DIR", help="A model directory."),
        Argument("-o", "--output", required=True, metavar="FILE", help="Text, or binary if .bin."),
        *derive_arguments(options.ExportOptions),
    ]),
    "score": Command(score_pairs, "pairs.csv --model vectors > scored.csv", [
        PAIRS, OUTPUT, *MODEL, *INPUT,
    ]),
    "compare": Command(compare_usages, '"a river [[bank]]" "a [[bank]] loan"', [
        Argument("first", metavar="USAGE"), Argument("second", metavar="USAGE"),
        OUTPUT, *MODEL, *derive_arguments(options.CompareOptions),
    ], ["similarity", "scale_1_to_4", "sentence1", "sentence2"]),
    "tune": Command(tune_model, "pairs.csv -o my-model", [
        Argument("pairs", nargs="+", metavar="PAIRS", help="Rated tables, or published datasets."),
        OUTPUT_DIRECTORY, *MODEL, *INPUT, *derive_arguments(options.TuneOptions),
    ]),
    "benchmark": Command(run_benchmarks, "rawc wic", [
        Argument("names", nargs="*", metavar="NAME", help=f"{', '.join(BENCHMARKS)} (all)."),
        OUTPUT, *MODEL,
    ]),
    "evaluate": Command(evaluate_pairs, "pairs.csv --model FacebookAI/roberta-base", [
        PAIRS, OUTPUT, *MODEL, *INPUT, *derive_arguments(options.EvaluateOptions),
    ]),
    "encode": Command(encode_usages, "uses.csv --model vectors -o uses.npy", [
        USAGES, OUTPUT, *MODEL, *INPUT,
    ]),
    "usages": Command(sample_usages, "1850=old/ 2000=new/ --words words.txt -o usages.csv", [
        CORPORA,
        Argument("--words", required=True, metavar="FILE", help="A text file, CSV or workbook."),
        OUTPUT, *derive_arguments(options.UsagesOptions),
    ]),
    "senses": Command(cluster_senses, "usages.csv -o senses.csv", [
        USAGES, OUTPUT, *MODEL, *INPUT, *derive_arguments(SenseOptions),
    ]),
    "change": Command(rank_change, "usages.csv --between group --report change.html", [
        USAGES, OUTPUT, *MODEL, *INPUT, *derive_arguments(options.ChangeOptions),
    ], CHANGE_COLUMNS),
    "discover": Command(discover_words, "speeches --period 40 --report change.html", [
        CORPORA, OUTPUT, *derive_arguments(options.DiscoverOptions), *MODEL,
    ], CHANGE_COLUMNS),
    "attribute": Command(classify_triples, "apple banana red", [
        Argument("words", nargs="+", help="WORD1 WORD2 ATTRIBUTE, or a file of such triples."),
        OUTPUT, *MODEL, SKIP_BAD_ROWS,
    ], ["prediction", "word1", "word2", "attribute", "score1", "score2"]),
}
# fmt: on
