"""One job as a rule describes it, and the keys that decide whether it is out of date."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from lexdiff.io.cache import get_file_digest
from lexdiff.io.code_hash import hash_code, hash_library
from lexdiff.io.files import hash_json, read_json
from lexdiff.paths import expand_paths
from lexdiff.pipeline.store import FileDigests

if TYPE_CHECKING:
    from lexdiff.io.checkpoints import Checkpoint

STEP_PREFIX = "lexdiff.pipeline.steps."
VERSIONS_FILE = Path(__file__).with_name("versions.json")


@dataclass(frozen=True)
class StepContext:
    """The first argument of every step."""

    output: Path
    """A temporary path for the rule's first output. Its others lie around it as in the rule."""
    scratch_directory: Path
    """Removed on success. That of a costly step survives a kill."""
    checkpoint_minutes: float

    def open_checkpoint(self) -> Checkpoint:
        """Return the step's checkpoint, in `scratch_directory`."""
        from lexdiff.io.checkpoints import Checkpoint  # imports NumPy

        return Checkpoint(self.scratch_directory / "checkpoint.npz", self.checkpoint_minutes)


@cache
def _read_versions() -> Any:
    return read_json(VERSIONS_FILE)


def get_code_key(function: str) -> str:
    """Return the declared version of the costly `function`, or its hash if its code was edited.

    So a release that changes no output retrains nothing, and a user's own edit does retrain.
    """
    declared, code_hash = _read_versions().get(function, {}), hash_code(function)
    return str(declared["version"]) if declared.get("hash") == code_hash else code_hash


def _hash_user_files(paths: Sequence[str]) -> list[list[str]]:
    """The files' relative names and contents count; their location does not."""
    files = expand_paths(paths)
    root = os.path.commonpath([path.absolute().parent for path in files])
    return [[os.path.relpath(path, root), get_file_digest(path)] for path in files]


@dataclass(frozen=True)
class Job:
    """A step with its arguments. It reaches the job's process as JSON."""

    step: str
    """`MODULE:FUNCTION` under `pipeline/steps`."""
    engine: str | None
    """A function that the step selects at run time, and that has a version of its own."""
    shard_step: str | None
    """A step that does one shard of `step`, and is run in its place."""
    settings: dict[str, Any]
    hints: dict[str, Any]
    """Arguments that cannot change the result."""
    labels: dict[str, Any]
    """For the provenance and the metadata file."""
    inputs: dict[str, str | list[str]]
    user_inputs: list[str]
    """The names of the inputs that no rule makes."""
    outputs: list[str]
    is_directory: bool
    results: str
    store: str | None
    """The store's directory, if the step is costly."""
    checkpoint_minutes: float

    @property
    def output(self) -> Path:
        """The first output, beside which the manifest lies."""
        return Path(self.outputs[0])

    @property
    def step_id(self) -> str:
        """The step's name in keys. `versions.json` keeps it fixed when the function moves."""
        return str(
            _read_versions().get(STEP_PREFIX + self.step, {}).get("id", f"steps.{self.step}")
        )

    def list_paths(self, name: str) -> list[str]:
        """Return the paths of the input `name`."""
        return [paths] if isinstance(paths := self.inputs[name], str) else paths

    @property
    def generated_inputs(self) -> dict[str, list[str]]:
        """The inputs that other jobs make, by name."""
        names = (name for name in self.inputs if name not in self.user_inputs)
        return {name: paths for name in names if (paths := self.list_paths(name))}

    def compute_recipe(self) -> dict[str, Any]:
        """Return all that decides the result, apart from `generated_inputs`."""
        functions = filter(None, [STEP_PREFIX + self.step, self.engine])
        digests = {name: _hash_user_files(self.list_paths(name)) for name in self.user_inputs}
        return {
            "step": self.step_id,
            "code": list(map(get_code_key, functions)) if self.store else [hash_library()],
            "arguments": self.settings | digests,
        }

    def compute_store_key(
        self, recipe: dict[str, Any], get_digests: Callable[[str], FileDigests | None]
    ) -> str:
        """Return the store key for `recipe`. It ends in `*` if `get_digests` lacks an input."""
        inputs = {n: list(map(get_digests, paths)) for n, paths in self.generated_inputs.items()}
        suffix = hash_json(inputs) if all(map(all, inputs.values())) else "*"
        return f"{self.step_id.replace(':', '.')}/{hash_json(recipe)}-{suffix}"
