# lexdiff. `snakemake --cores N results/table1.csv` builds one table; no target builds those listed.
# docs/architecture.md follows one cell of Table 1 through the rules.

import re
import sys
from pathlib import Path

from snakemake.utils import min_version

min_version("9.27")
sys.path.insert(
    0, str(Path(workflow.current_basedir.get_path_or_uri(secret_free=True), "workflow"))
)

from lexdiff.config.models import GloveTraining, RecurrentTraining
from lexdiff.config.options import USAGES_DEFAULTS
from lexdiff.config.types import BENCHMARKS, TABLE_BUILDERS
from lexdiff.io.files import to_file_name
from lexdiff.paths import BUNDLE, PACKAGE, READY_ATTRIBUTES, READY_MODELS, resolve_path
from lexdiff.pipeline import hooks, labels
from lexdiff.pipeline.project import Project, look_up_name
from lexdiff.pipeline.resources import Cost, CostModel, build_resources
from lexdiff.pipeline.rule_params import RuleParamsBuilder
from lexdiff.pipeline.store import DOWNLOAD_STORE
from lexdiff.reporting.metadata import METADATA_SUFFIX

# The packaged defaults, then ./config.yaml, then --configfile, then --config or a module's config.
project = Project.load(workflow, config)
settings, costs, params_builder = project.settings, CostModel(project), RuleParamsBuilder(project)
build_step_params = params_builder.build_step_params
hooks.install_run_hooks(params_builder)

RESULTS, STORE = project.results, settings.derived
TOP_PRIORITY = 10**9  # for what training waits for; training then goes longest first


wildcard_constraints:
    corpus=r"\w[\w.+-]*",
    dataset=r"\w[\w.+-]*",
    encoder=r"\w[\w.+-]*",
    recipe="|".join(map(re.escape, settings.ready)),
    dimensions=r"[1-9]\d*",
    window=r"[1-9]\d*",
    seed=r"0|[1-9]\d*",


rule all:
    """The tables that the config lists, the report, and its studies of change."""
    input:
        tables=expand(RESULTS / "{table}.csv", table=settings.tables),
        report=RESULTS / "report.html",
        studies=expand(RESULTS / "change/{study}.csv", study=settings.change),


rule every_table:
    """Also the tables that the config does not list, and the benchmarks."""
    input:
        rules.all.input,
        tables=expand(RESULTS / "{table}.csv", table=TABLE_BUILDERS),
        benchmarks=RESULTS / "benchmarks.csv",


rule ready_models:
    """The ready models, trained anew from their recipes. That takes hours."""
    input:
        models=expand(RESULTS / "models/{recipe}", recipe=settings.ready),


include: "workflow/rules/common.smk"
include: "workflow/rules/step.smk"
include: "workflow/rules/data.smk"
include: "workflow/rules/models.smk"
include: "workflow/rules/similarity.smk"
include: "workflow/rules/tuning.smk"
include: "workflow/rules/attributes.smk"
include: "workflow/rules/attributes_best.smk"
include: "workflow/rules/change.smk"
include: "workflow/rules/report.smk"


hooks.complete_step_rules(project)
