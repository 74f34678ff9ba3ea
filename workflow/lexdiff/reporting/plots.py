"""The report's figures, plotted from cells or predictions."""

from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from lexdiff.tasks.published import PUBLISHED_SCORES
from lexdiff.tasks.similarity.metrics import compute_rho_by_lemma

BLUE, ORANGE, GREEN, GREY, BLACK = "#2a6fb0", "#d9822b", "#3b8f63", "#8a8f98", "#22262b"
PROTOCOL_TITLES = {
    "unsupervised": "cosine",
    "all": "ridge, random folds",
    "lemma": "ridge, unseen lemmas",
    "sentence": "ridge, unseen sentences",
}
MAX_LEMMA_LABELS = 50
MAX_SCATTER_POINTS = 2000
WIKIPEDIA_TOKENS = 2.6e9  # King & Cook's count; Mao et al. give none
matplotlib.rcParams.update(
    {
        "font.size": 9,
        "axes.titlesize": 9.5,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.axisbelow": True,
        "grid.color": "#e6e8eb",
        "legend.frameon": False,
        "text.parse_math": False,  # a lemma may contain a literal $
        "svg.hashsalt": "lexdiff",
    }
)


def save_figure(figure: Figure, stem: Path) -> None:
    """Write `figure` to `stem.svg` and `stem.pdf`, without timestamps."""
    figure.savefig(stem.with_suffix(".svg"), metadata={"Date": None})
    figure.savefig(stem.with_suffix(".pdf"), metadata={"CreationDate": None})


def _create_panels(
    row_count: int, column_count: int, size: tuple[float, float], **options: Any
) -> tuple[Figure, Any]:
    figure = Figure(size, layout="constrained")
    return figure, figure.subplots(row_count, column_count, squeeze=False, **options)


def _draw_intervals(axes: Any, cells: pd.DataFrame, positions: Any, colors: list[str]) -> None:
    axes.hlines(positions, cells["low"], cells["high"], colors=colors, linewidth=1.4)
    axes.scatter(cells["value"], positions, c=colors, s=20, zorder=3)
    axes.grid(axis="x")


def plot_grid_heat_map(cells: pd.DataFrame) -> Figure:
    """Plot the `cells` of Table 1 as a heat map for each dataset."""
    datasets = cells.dropna(subset="dimensions").groupby("dataset", sort=False)
    figure, panels = _create_panels(1, len(datasets), (3.4 * len(datasets) + 0.8, 2.8))
    for axes, (dataset, rows) in zip(panels[0], datasets, strict=True):
        table = rows.pivot(index="dimensions", columns="window", values="value")
        # The colour scale is at least as wide as the intervals, or noise would look like a pattern.
        width = np.fmax.reduce([(rows["high"] - rows["low"]).mean(), np.ptp(rows["value"]), 0.02])
        center, radius = rows["value"].mean(), width / 2
        image = axes.imshow(
            table, "Blues", vmin=center - radius, vmax=center + radius, aspect="auto"
        )
        for (row, column), value in np.ndenumerate(table.to_numpy()):
            color = "white" if value > center + radius / 3 else BLACK
            axes.text(column, row, f"{value:.3f}", ha="center", va="center", color=color)
        axes.set(title=dataset, xlabel="window W", ylabel="dimensions D")
        axes.set_xticks(range(table.shape[1]), table.columns)
        axes.set_yticks(range(len(table)), table.index)
        figure.colorbar(image, label="rho")
    return figure


def plot_protocols(cells: pd.DataFrame) -> Figure:
    """Plot each method's rho in `cells`, with a panel for each dataset and protocol."""
    cells = cells[cells["measure"] == "rho"]
    datasets, methods = cells.groupby("dataset", sort=False), list(cells["method"].unique())
    size = 9.6, len(datasets) * (0.9 + 0.22 * len(methods))
    figure, panels = _create_panels(len(datasets), 4, size, sharex=True, sharey=True)
    for panel_row, (dataset, dataset_cells) in zip(panels, datasets, strict=True):
        for axes, (protocol, title) in zip(panel_row, PROTOCOL_TITLES.items(), strict=True):
            rows = dataset_cells[dataset_cells["setting"] == protocol]
            colors = [GREY if model == "control" else BLUE for model in rows["model"]]
            _draw_intervals(axes, rows, list(map(methods.index, rows["method"])), colors)
            axes.axvline(0, color=BLACK, linewidth=0.6)
            axes.set_title(f"{dataset}\n{title}")
    panels[0, 0].set_yticks(range(len(methods)), methods)
    panels[0, 0].set_ylim(len(methods) - 0.5, -0.5)
    figure.supxlabel("Spearman's rho, with its 95% interval; controls in grey", fontsize=9)
    return figure


def plot_predictions(frames: dict[str, pd.DataFrame]) -> Figure:
    """Plot cosine against rating. `frames` maps each panel's title to its predictions."""
    figure, panels = _create_panels(1, len(frames), (max(4, min(9.6, 3.6 * len(frames))), 2.9))
    for axes, (title, frame) in zip(panels[0], frames.items(), strict=True):
        sample = frame.sample(min(len(frame), MAX_SCATTER_POINTS), random_state=0)
        jitter_sd = 0.02 * np.ptp(frame["rating"]) if frame["rating"].nunique() < 10 else 0
        ratings = sample["rating"] + np.random.default_rng(0).normal(0, jitter_sd, len(sample))
        cosines = sample["score_unsupervised"]
        axes.scatter(ratings, cosines, s=6, alpha=0.35, c=BLUE, linewidths=0, rasterized=True)
        axes.set(
            title=title, xlabel="rating (jittered)" if jitter_sd else "rating", ylabel="cosine"
        )
    figure.set_dpi(200)
    return figure


def plot_lemma_rhos(frames: dict[str, pd.DataFrame]) -> Figure:
    """Plot rho within each lemma. `frames` maps each panel's title to its predictions."""
    figure, panels = _create_panels(len(frames), 1, (9.6, 2.1 * len(frames)))
    for axes, (title, frame) in zip(panels[:, 0], frames.items(), strict=True):
        columns = (frame[name].to_numpy() for name in ("score_unsupervised", "rating", "lemma"))
        rhos = pd.Series(compute_rho_by_lemma(*columns), dtype=float)
        rhos = rhos.dropna().sort_values(ascending=False)
        axes.bar(range(len(rhos)), rhos, color=BLUE, width=0.7)
        if len(rhos) <= MAX_LEMMA_LABELS:
            axes.set_xticks(range(len(rhos)), rhos.index, rotation=45, ha="right")
        else:
            axes.set(xticks=[], xlabel=f"{len(rhos)} lemmas")
        axes.set(title=title, ylabel="rho", xlim=(-1, max(len(rhos), 1)))
        axes.axhline(0, color=BLACK, linewidth=0.6)
        axes.grid(axis="y")
    return figure


def plot_attribute_scores(cells: pd.DataFrame) -> Figure:
    """Plot each method's test F1 in `cells`; on the task's data, also the published records."""
    records = PUBLISHED_SCORES["task10"] if cells["paper_data"].all() else []
    cells = cells[(cells["measure"] == "f1") & (cells["dataset"] == "test") & (cells["value"] > 0)]
    figure, panels = _create_panels(1, 1, (8, 1.4 + 0.22 * len(cells)))
    axes, positions = panels[0, 0], np.arange(len(cells))
    colors = {"attributes_controls": GREY, "attributes_best": GREEN}
    _draw_intervals(axes, cells, positions, [colors.get(table, BLUE) for table in cells["table"]])
    if (published := cells["published"]).notna().any():
        axes.scatter(published, positions, marker="D", s=16, c=ORANGE, label="Mao et al.", zorder=3)
        axes.legend(loc="upper left", bbox_to_anchor=(1, 1))
    for name, value, *_ in records:
        axes.axvline(value, color=BLACK, linewidth=0.7, linestyle="--")
        above_axes = (value, 1), (0, 3), ("data", "axes fraction"), "offset points"
        axes.annotate(f"{name}\n{value:.2f}", *above_axes, ha="center", fontsize=8)
    axes.set_yticks(positions, (cells["method"] + " " + cells["setting"]).str.strip())
    axes.set_xlabel("mean F1 on the test split, with its 95% interval")
    axes.set_ylim(len(cells) - 0.4, -0.6)
    return figure


def plot_learning_curve(cells: pd.DataFrame) -> Figure:
    """Plot the F1 in `cells` against corpus size, with a panel for each split."""
    figure, panels = _create_panels(1, 2, (8.4, 2.9), sharey=True)
    for axes, (split, rows) in zip(panels[0], cells.groupby("dataset", sort=False), strict=True):
        measured = rows.dropna(subset="tokens").astype({"tokens": float})
        curves = measured.groupby("method", sort=False)
        for color, (method, curve) in zip((BLUE, GREY), curves, strict=True):
            axes.plot(curve["tokens"], curve["value"], "o-", color=color, label=method)
            axes.fill_between(curve["tokens"], curve["low"], curve["high"], color=color, alpha=0.15)
        for value in rows["published"].dropna():
            axes.plot(WIKIPEDIA_TOKENS, value, "D", color=ORANGE, label="Mao et al.'s forest")
        axes.set(title=split, xscale="log", xlabel="tokens", ylabel="mean F1")
    panels[0, 1].legend(loc="upper left", bbox_to_anchor=(1, 1))
    return figure
