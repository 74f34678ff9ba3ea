"""The report in a browser, with the widest tables of the default run."""

import base64
import re
from dataclasses import asdict

import numpy as np
import pytest

from browser import evaluate_script, requires_chromium
from lexdiff.io.files import write_json
from lexdiff.paths import PACKAGE
from lexdiff.reporting.attribute_results import METRIC_NAMES, ROW_LABELS
from lexdiff.reporting.cells import PAPER_SOURCE, Cell, Finding, Layout, write_cells
from lexdiff.reporting.report import write_report
from lexdiff.reporting.table_files import write_long_table
from lexdiff.stats.bootstrap import Estimate
from lexdiff.tasks.published import ATTRIBUTES
from lexdiff.tasks.similarity.splits import PROTOCOLS

MODEL = "skipgram D=300 W=8 on wikipedia (66,500,000 tokens)"
TRAINING_JOB = {
    "step": "steps.models:train_word2vec",
    "arguments": {"settings": {"epochs": 5}},
    "seconds": 1,
    "versions": {},
    "labels": {},
}
MEASURED = {"value": 0.25, "low": -0.125, "high": 0.5, "n": 1133, "model": MODEL}


def write_page(directory, has_published):
    attribute_cells = [
        Cell(*key, measure, **MEASURED, published=value if has_published else None)
        for key, values in ATTRIBUTES.items()
        for measure, value in zip(METRIC_NAMES, values, strict=True)
    ]
    control_cells = [
        Cell(dataset, method, protocol, "rho", **MEASURED)
        for dataset in ("usim2", "tempowic")
        for method in ("sentence identity", "skip-thoughts-small")
        for protocol in PROTOCOLS
    ]
    findings = [
        Finding(claim, "usim2", "the smallest gain", margin, PAPER_SOURCE)
        for claim, margin in (
            ("Ridge beats cosine for each representation", Estimate(np.full(9, 0.1), 26)),
            ("word2vec beats GloVe", None),
        )
    ]
    control_labels, paths = {"dataset": "dataset", "method": "method"}, []
    for name, cells, layout in (
        ("controls", control_cells, Layout("usim", "A", "", control_labels, "setting")),
        (
            "attributes_table2",
            attribute_cells,
            Layout("attributes", "B", "", ROW_LABELS, "measure", decimals=2),
        ),
    ):
        write_long_table(stem := directory / name, cells, layout.rows, "value")
        write_cells(stem, cells, findings if name == "controls" else [])
        write_json(stem.with_suffix(".metadata.json"), asdict(layout))
        write_json(stem.with_suffix(".provenance.json"), {"results/word2vec/a": TRAINING_JOB})
        paths += [stem.with_suffix(".csv"), stem.with_suffix(".metadata.json")]
    write_report(
        page := directory / "report.html", paths, PACKAGE / "reporting/report.html", [], ""
    )
    return page


def test_report_on_own_data_warns_names_claims_and_embeds_files(tmp_path):
    page = write_page(tmp_path, has_published=False).read_text()
    summary = page.partition('id="findings"')[2].partition("<h2")[0]
    assert "are not the papers" in summary
    assert "holds</span> Ridge beats cosine" in summary
    assert "Published figures are" not in page
    assert "not tested</span> This run has no table" in page
    assert f"<td>{MODEL}</td>" in page
    assert "epochs: 5" in page
    downloads = re.findall(r'download="(.*?)" href=".*?base64,(.*?)"', page)
    assert len(downloads) == 4
    for name, content in downloads:
        assert base64.b64decode(content) == (tmp_path / name).read_bytes()


@requires_chromium
@pytest.mark.slow
def test_tables_fit_desktop_phone_and_print_and_copy_as_rows(tmp_path):
    script = """
    const select = selector => [...document.querySelectorAll(selector)];
    const isVisible = element => {
      const box = element.getBoundingClientRect();
      return box.left >= 0 && box.right <= document.documentElement.clientWidth;
    };
    select("details").forEach(element => element.open = true);
    if (innerWidth == 720) {  // the width of an A4 page
      for (const rule of document.styleSheets[0].cssRules)
        if (rule.media?.mediaText == "print") rule.media.mediaText = "all";
    }
    const cells = select(".grid td").every(isVisible);
    select(".scroll").forEach(element => element.scrollLeft = 9999);
    return {
      cells,
      page: document.documentElement.scrollWidth <= innerWidth,
      labels: select(".label").every(isVisible),
      verdicts: select(".verdict").every(isVisible),
      colors: new Set(select("dt .verdict").map(e => getComputedStyle(e).backgroundColor)).size,
      copied: select(".grid").map(table => table.innerText.trim().split("\\n").map(
        row => row.split("\\t").length)).map(widths => [...new Set(widths)]),
    };"""
    desktop, printed, phone = evaluate_script(write_page(tmp_path, True), script, [1280, 720, 390])
    expected = {"page": True, "labels": True, "verdicts": True, "colors": 5, "copied": [[6], [17]]}
    assert desktop == printed == expected | {"cells": True}
    assert phone == expected | {"cells": False}
