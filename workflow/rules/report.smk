# The field's test sets, as `lexdiff benchmark` scores them; and the report.

# Each figure, and the tables that it can be drawn from
FIGURES = {
    "grid": {"table1"},
    "protocols": {"controls"},
    "predictions": {"table2", "usim_best"},
    "lemmas": {"table2", "usim_best"},
    "attributes": {f"attributes_{n}" for n in ("table2", "table3", "table4", "controls", "best")},
    "curve": {"attributes_curve"},
}
figures = [figure for figure, tables in FIGURES.items() if tables & set(settings.tables)]


use rule run_step as score_benchmark with:
    """One model on one test set."""
    input:
        unpack(
            lambda w: project.find_encoder_inputs(
                w.encoder, settings.seeds[0], "", attributes.corpus
            )
        ),
        sources=lambda w: expand(
            rules.download.output, source=look_up_name(w.name, BENCHMARKS, "benchmarks")
        ),
        attributes=lambda w: (
            project.find_files(str(READY_ATTRIBUTES)) if w.encoder in READY_MODELS else []
        ),
    output:
        rows=RESULTS / "benchmarks/{name,[^/]+}/{encoder}.csv",
    resources:
        **build_resources(Cost(6000, 120)),
    params:
        **build_step_params(
            "tables:score_benchmark",
            name=lambda w: w.name,
            method=lambda w: w.encoder,
            options=lambda w: project.get_encoder_options(w.encoder),
        ),


use rule run_step as benchmarks with:
    """The config's models beside the published figures."""
    input:
        parts=expand(
            rules.score_benchmark.output,
            name=settings.benchmarks.names,
            encoder=settings.benchmarks.models,
        ),
    output:
        table=RESULTS / "benchmarks.csv",
    params:
        **build_step_params("tables:join_benchmarks"),


use rule run_step as report with:
    """One offline page with every listed table, its figures, and all cells in one file."""
    input:
        tables=[path for table in settings.tables for path in getattr(rules, table).output],
        template=ancient(PACKAGE / "reporting/report.html"),
    output:
        page=report(RESULTS / "report.html"),
        cells=RESULTS / "comparison.csv",
        figures=expand(RESULTS / "figures/{figure}.{suffix}", figure=figures, suffix=["svg", "pdf"]),
    resources:
        **build_resources(Cost(seconds=10)),
    params:
        **build_step_params("tables:build_report", figures=figures, note=settings.note),
