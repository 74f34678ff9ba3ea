"""The `params` of every rule, which make Snakemake rerun a job exactly when it is out of date.

Timestamps are unreliable after a copy, a `touch` or a kill. So a job's params hold all that
decides its result, and a hash of the params of its upstream jobs.
"""

import json
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from pydantic_core import to_jsonable_python

from lexdiff.errors import LexdiffError, exit_on_error
from lexdiff.io.files import hash_json
from lexdiff.pipeline.job import Job
from lexdiff.pipeline.output_backup import inspect_outputs
from lexdiff.pipeline.project import Project
from lexdiff.pipeline.store import Manifest


@dataclass(frozen=True)
class JobState:
    """A job of the DAG, and the state of its outputs before the run."""

    job: Job
    recipe: dict[str, Any]
    foreign_files: list[Path]
    manifest: Manifest
    is_invalid: bool  # if so, `manifest.renewals` has been raised and must be saved before the run


class RuleParamsBuilder:
    """Builds the params of `project`'s rules. It only reads files; `hooks` acts on `states`."""

    def __init__(self, project: Project) -> None:
        self.workflow, self.project = project.workflow, project
        self.states: dict[Any, JobState] = {}  # by Snakemake's job object

    def build_step_params(
        self,
        step: str,
        *,
        engine: str | None = None,
        shard_step: str | None = None,
        store: Any = None,
        hints: Any = None,
        labels: Any = None,
        **settings: Any,
    ) -> dict[str, Callable[..., str]]:
        """Return the `params` of a rule that runs `step`. See `Job` for the arguments.

        `store`, `hints`, `labels` and each of `settings` may be a function of the wildcards.
        """

        def create_job(node: Any) -> Job:
            def resolve_value(value: Any) -> Any:
                return to_jsonable_python(value(node.wildcards) if callable(value) else value)

            inputs = dict(node.input.items())
            return Job(
                step,
                engine,
                shard_step,
                settings={name: resolve_value(value) for name, value in settings.items()},
                hints=resolve_value(hints) or {},
                labels=dict(node.wildcards.items()) | (resolve_value(labels) or {}),
                inputs=json.loads(json.dumps(inputs)),
                user_inputs=[name for name, paths in inputs.items() if _is_user_input(paths)],
                outputs=list(map(str, node.output)),
                is_directory=bool(node.output[0].is_directory),
                results=str(self.project.results),
                store=resolve_value(store),
                checkpoint_minutes=self.project.settings.checkpoint_minutes,
            )

        def compute_state(wildcards: Any) -> str:
            with exit_on_error():
                node = self._nodes[compute_state, tuple(wildcards.items())]
                return (
                    self._hash_state(node, create_job(node))
                    if self.workflow.is_main_process
                    else ""
                )

        def serialize_job(wildcards: Any, input: Any) -> str:
            """Snakemake ignores changes of a param whose function takes `input`."""
            with exit_on_error():
                return json.dumps(
                    vars(create_job(self._nodes[compute_state, tuple(wildcards.items())]))
                )

        return {"state": compute_state, "job": serialize_job}

    @cached_property
    def _nodes(self) -> dict[Any, Any]:
        """Snakemake's jobs, by their `state` function and wildcards."""
        triggers = {trigger.name for trigger in self.workflow.rerun_triggers}
        if self.workflow.is_main_process and not triggers >= {"PARAMS", "MTIME"}:
            raise LexdiffError(
                "lexdiff needs the rerun triggers params and mtime, or its results would go "
                "stale. Remove rerun-triggers from the command or the profile."
            )
        nodes = self.workflow.dag.jobs
        return {(n.rule.params.get("state"), tuple(n.wildcards.items())): n for n in nodes}

    def _hash_state(self, node: Any, job: Job) -> str:
        if node not in self.states:  # inspected once, before the run changes the outputs
            recipe, manifest = job.compute_recipe(), Manifest.load(job.output)
            foreign_files, is_incomplete = inspect_outputs(job, manifest)
            # A cluster node reads the config again, and so may have run with another recipe.
            is_invalid = bool(foreign_files) or is_incomplete or manifest.recipe not in ({}, recipe)
            manifest.renewals += is_invalid
            self.states[node] = JobState(job, recipe, foreign_files, manifest, is_invalid)
        state = self.states[node]
        upstream = [parent.params.get("state") for parent in self.workflow.dag.dependencies[node]]
        values = [state.recipe, job.labels, job.outputs, state.manifest.renewals]
        digest = hash_json([*values, sorted(filter(None, upstream))])
        return json.dumps(job.settings | {"state": digest}, sort_keys=True)


def _is_user_input(paths: Any) -> bool:
    files: Any = [paths] if isinstance(paths, str) else paths
    return any(file.is_ancient for file in files)
