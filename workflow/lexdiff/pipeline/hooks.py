"""What lexdiff adds to a Snakemake run: the rules' shared directives, backups, and a summary."""

import atexit
import logging
import os
import re
import sys
from functools import cache
from pathlib import Path
from typing import Any

from lexdiff.errors import exit_on_error
from lexdiff.hardware import get_memory_limit
from lexdiff.io.files import write_json
from lexdiff.pipeline.monitor import CONCISE_VARIABLE, RunMonitor
from lexdiff.pipeline.output_backup import back_up_output
from lexdiff.pipeline.project import Project
from lexdiff.pipeline.rule_params import RuleParamsBuilder
from lexdiff.pipeline.store import FileDigests, Manifest, list_entries
from lexdiff.progress import logger

# An input of every step, and newer than every output. Snakemake then reruns a job unless it has
# recorded this file's checksum, so it trusts no job whose metadata has been deleted.
MARKER = Path(".snakemake/lexdiff-marker")
# Variables hold the paths, so that moving the installation does not change the command.
JOB_COMMAND = (
    '"${{LEXDIFF_PYTHON:-$CONDA_PREFIX/bin/python}}" -P "$LEXDIFF_JOB_SCRIPT" <<< {params.job:q}'
    ' 2>&1 | if [ "${{LEXDIFF_CONCISE:-}}" ]; then cat > {log:q}; else tee {log:q} >&2; fi'
)
STORE_KEYS_VARIABLE = "LEXDIFF_STORE_KEYS_FILE"  # where a dry run lists them for `lexdiff models`
MAX_LISTED_JOBS = 20


def complete_step_rules(project: Project) -> None:
    """Give each step rule of `project` the marker input, and a log named after its output.

    These cannot be inherited: `use rule` replaces all inputs, and a log needs the rule's wildcards.
    A rule with a priority is a costly one, and also gets a benchmark file.
    """
    for rule in project.workflow.rules:
        if rule.shellcmd == JOB_COMMAND and not rule.log:
            output = os.path.relpath(rule.output[0], project.results) if rule.output else rule.name
            stem = project.logs / re.sub(r"\.(csv|html|json|npy|parquet)$", "", output)
            modifier = project.workflow.modifier.path_modifier
            rule.input_modifier = rule.log_modifier = rule.benchmark_modifier = modifier
            rule.set_input(MARKER)
            rule.set_log(f"{stem}.log")
            if rule.priority:
                rule.benchmark = f"{stem}.tsv"


def install_run_hooks(builder: RuleParamsBuilder) -> None:
    """Set up the jobs' environment, and act on the states that `builder` collects."""
    workflow = builder.workflow
    uses_conda = "CONDA" in {m.name for m in workflow.deployment_settings.deployment_method}
    os.environ["LEXDIFF_PYTHON"] = "" if uses_conda else sys.executable
    os.environ["LEXDIFF_JOB_SCRIPT"] = str(Path(__file__).with_name("__main__.py"))
    # The user's own rules may call `lexdiff`. A conda environment's programs must come first.
    directories = [str(Path(sys.executable).parent), os.environ.get("PATH", os.defpath)]
    os.environ["PATH"] = os.pathsep.join(directories[::-1] if uses_conda else directories)
    if workflow.is_main_process or not MARKER.exists():
        MARKER.parent.mkdir(exist_ok=True)
        MARKER.touch()
    if not workflow.is_main_process:
        return

    def handle_event(record: logging.LogRecord) -> bool:
        """`onstart` would not do: Snakemake skips it for a module, and under --no-hooks."""
        if (event := vars(record).get("event")) == "run_info":  # sent before any job starts
            prepare_outputs()
        if event == "job_info" and workflow.dryrun and len(workflow.dag) > MAX_LISTED_JOBS:
            return bool(workflow.output_settings.printshellcmds)
        return True

    prepare_outputs = cache(lambda: _prepare_outputs(builder))
    logging.getLogger("snakemake.logging").addFilter(handle_event)
    monitor = RunMonitor(workflow, CONCISE_VARIABLE in os.environ and not workflow.dryrun)
    logging.getLogger("snakemake.logging").addFilter(monitor)
    atexit.register(_print_exit_summary, builder)  # at exit, to follow Snakemake's own output
    atexit.register(monitor.print_outcome)
    limits = workflow.resource_settings
    if limits.nodes in (None, limits.cores) and "mem_mb" not in workflow.global_resources:
        workflow.register_resource("mem_mb", get_memory_limit() >> 20)  # for a local run


def _prepare_outputs(builder: RuleParamsBuilder) -> None:
    for node in builder.workflow.dag.jobs:
        _ = node.params  # Snakemake computes them lazily, and not before a forced job starts
    for state in builder.states.values():
        if builder.workflow.dryrun:
            for path in state.foreign_files:
                logger.warning(f"{path} is not as lexdiff wrote it, and would be moved aside")
        elif state.is_invalid and not builder.workflow.touch:
            with exit_on_error():
                state.manifest.save(state.job.output)
                for path in state.foreign_files:
                    back_up_output(path, builder.project.results)


def _predict_store_keys(builder: RuleParamsBuilder) -> dict[Any, str]:
    """Return each costly job's key, or a glob pattern if an input has yet to be built."""
    states = builder.states
    producers = {state.job.outputs[0]: node for node, state in states.items()}

    def get_digests(path: str) -> FileDigests | None:
        if (node := producers.get(path)) and (store := states[node].job.store):
            entries = (
                [] if get_key(node).endswith("*") else list_entries(Path(store), get_key(node))
            )
            return entries[0].digests if entries else None
        return None if node and builder.workflow.dag.needrun(node) else Manifest.load_digests(path)

    @cache
    def get_key(node: Any) -> str:
        return states[node].job.compute_store_key(states[node].recipe, get_digests)

    return {node: get_key(node) for node, state in states.items() if state.job.store}


def _print_exit_summary(builder: RuleParamsBuilder) -> None:
    workflow, states, errors = builder.workflow, builder.states, builder.project.missing_files
    if workflow.dryrun and states and (path := os.environ.get(STORE_KEYS_VARIABLE)):
        keys = {states[node].job.outputs[0]: k for node, k in _predict_store_keys(builder).items()}
        write_json(Path(path), {"keys": keys, "missing": list(errors.values())})
    elif workflow.dryrun and states:
        keys, megabytes = _predict_store_keys(builder), 0
        for node in workflow.dag.needrun_jobs(exclude_finished=False):
            key = keys.get(node, "*")
            if key.endswith("*") or not list_entries(Path(str(states[node].job.store)), key):
                megabytes += node.resources.get("download_mb", 0)
        logger.info(f"To download: {megabytes:,} MB.")
    for message in errors.values():
        logger.error(f"error: {message}")
