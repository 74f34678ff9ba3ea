"""The learning rate schedule and the checkpointed optimiser state of the torch trainers."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch.optim import Optimizer, SparseAdam

from lexdiff.io.checkpoints import Checkpoint

ADAM_MOMENTS = ("exp_avg", "exp_avg_sq")


def set_learning_rate(
    optimizers: Iterable[Optimizer], peak_rate: float, progress: float, warm_up: float = 0.02
) -> None:
    """Set the rate of `optimizers` for `progress` in [0, 1], times each group's `scale`.

    It rises linearly to `peak_rate` at `warm_up`, then decays linearly, with a floor of 1%.
    """
    factor = max(0.01, min(progress / warm_up, (1 - progress) / (1 - warm_up)))
    for optimizer in optimizers:
        for group in optimizer.param_groups:
            group["lr"] = group.get("scale", 1) * peak_rate * factor


class TrainingState:
    """Saves and restores the parameters and Adam moments of `optimizers` in `checkpoint`."""

    def __init__(self, optimizers: list[Optimizer], checkpoint: Checkpoint) -> None:
        self.optimizers, self.checkpoint = optimizers, checkpoint
        self.counters = np.zeros(1, np.int64)  # updated by the caller, and checkpointed too

    def _iter_parameters(self) -> Iterator[tuple[Optimizer, torch.Tensor]]:
        for optimizer in self.optimizers:
            for group in optimizer.param_groups:
                yield from ((optimizer, parameter) for parameter in group["params"])

    def _collect_arrays(self) -> dict[str, NDArray[Any]]:
        arrays: dict[str, NDArray[Any]] = {"counters": self.counters}
        for index, (optimizer, parameter) in enumerate(self._iter_parameters()):
            state = optimizer.state[parameter]
            arrays[f"{index}"] = parameter.detach().cpu().numpy()
            arrays[f"{index}.step"] = np.array(int(state.get("step", 0)))
            for name in ADAM_MOMENTS:
                moment = state[name] if name in state else torch.zeros_like(parameter)
                arrays[f"{index}.{name}"] = moment.cpu().numpy()
        return arrays

    def save_if_due(self, step: int) -> None:
        """Save the state after `step` steps, if the checkpoint interval has elapsed."""
        if self.checkpoint.is_due():
            self.checkpoint.save(step, self._collect_arrays())

    def restore(self) -> int:
        """Load the checkpoint and return its step, or 0 if there is none."""
        arrays = self._collect_arrays()
        if step := self.checkpoint.restore(arrays):
            for index, (optimizer, parameter) in enumerate(self._iter_parameters()):
                parameter.data.copy_(torch.from_numpy(arrays[f"{index}"]))
                state, device = optimizer.state[parameter], parameter.device
                state["step"] = int(arrays[f"{index}.step"])
                if not isinstance(optimizer, SparseAdam):  # dense Adam counts in a tensor
                    state["step"] = torch.tensor(float(state["step"]), device=device)
                for name in ADAM_MOMENTS:
                    state[name] = torch.from_numpy(arrays[f"{index}.{name}"]).to(device)
        return step
