# Attributes beyond the paper: evidence for "this word has this attribute", and a classifier.

attributes_best = settings.attributes_best
WORDNET = f"{RESULTS}/sources/wordnet"


use rule run_step as gather_evidence with:
    """One kind of evidence, for each word and attribute of the validation and test splits."""
    input:
        model=lambda w: find_evidence_model(w.evidence),
        wordnet=WORDNET,
        triples=rules.read_triples.output.triples,
    output:
        evidence=RESULTS / "attributes/evidence/{evidence,[^/]+}.parquet",
    priority: 200
    resources:
        **build_resources(
            lambda w: Cost(6000, 200 if attributes_best.evidence[w.evidence].model else 10)
        ),
    params:
        **build_step_params(
            "attributes:gather_evidence",
            store=STORE,
            kind=lambda w: attributes_best.evidence[w.evidence].kind,
        ),


use rule run_step as fit_attributes with:
    """The attribute model, fitted on the validation split."""
    input:
        triples=rules.read_triples.output.triples,
        wordnet=WORDNET,
        evidence=lambda w: expand(rules.gather_evidence.output, evidence=list_evidence(w)),
        models=lambda w: list(map(find_evidence_model, list_evidence(w))),
    output:
        model=directory(RESULTS / "models/attributes{variant,(-baseline)?}"),
    resources:
        **build_resources(Cost(3000, 30)),
    params:
        **build_step_params(
            "attributes:fit_attributes",
            sources=lambda w: [
                (name, attributes_best.evidence[name]) for name in list_evidence(w)
            ],
        ),


use rule run_step as attributes_best with:
    """The attribute model beside the published figures."""
    input:
        model=RESULTS / "models/attributes",
        baseline=[RESULTS / "models/attributes-baseline"] if attributes_best.baseline else [],
    output:
        table=list_table_files(
            "attributes_best", "predictions.csv", "ablation.csv", *list_answers("lexdiff")
        ),
    params:
        **build_table_params("attributes_best", paper_data=attributes.uses_paper_data),


use rule run_step as attributes_cases with:
    """Its accuracy when the attribute is true of the first word, the second, both or neither."""
    input:
        model=RESULTS / "models/attributes",
    output:
        table=list_table_files("attributes_cases"),
    params:
        **build_table_params("attributes_cases"),
