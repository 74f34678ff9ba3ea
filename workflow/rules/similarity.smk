# King & Cook: from usages to vectors, from vectors to predictions, and their tables.

table1, table2 = settings.table1, settings.table2
GRID_CELLS = expand(
    "{model}-d{d}-w{w}", model=settings.word2vec.model, d=table1.dimensions, w=table1.windows
)
CONTROLS = ["training mean", "lemma mean", "sentence identity", "word overlap"]


use rule run_step as encode_usages with:
    """A vector for each usage of a dataset."""
    input:
        unpack(lambda w: project.find_encoder_inputs(w.encoder, w.seed, w.dataset)),
        pairs=rules.read_pairs.output.pairs,
    output:
        vectors=add_metadata(RESULTS / "encoded/{dataset}/{encoder}/seed{seed}", ".npy"),
    resources:
        **build_resources(lambda w: Cost(6000, 60) if is_slow_encoder(w) else Cost()),
    params:
        **build_step_params(
            "similarity:encode_usages",
            store=lambda w: STORE if is_slow_encoder(w) else None,
            options=lambda w: project.get_encoder_options(w.encoder, w.dataset),
            labels=lambda w: labels.describe_encoder(project, w.encoder, w.dataset),
        ),


use rule run_step as predict_pairs with:
    """Each pair's cosine, and ridge's prediction under three kinds of seeded folds."""
    input:
        vectors=lambda w: list_encodings([w.dataset], [w.encoder], [w.seed]),
        pairs=rules.read_pairs.output.pairs,
    output:
        predictions=add_metadata(RESULTS / "predictions/{dataset}/{encoder}/seed{seed}", ".csv"),
    resources:
        **build_resources(Cost(4000, 5)),
    params:
        **build_step_params("similarity:predict_pairs", ridge=settings.ridge, seed=lambda w: w.seed),


use rule run_step as predict_controls with:
    """The same, by predictors that know little or nothing about meaning."""
    input:
        pairs=rules.read_pairs.output.pairs,
        stop_list=lambda w: project.find_stop_list(),
    output:
        predictions=RESULTS / "control_predictions/{dataset}/seed{seed}.csv",
    params:
        **build_step_params(
            "similarity:predict_controls",
            stopwords=project.get_stop_list(),
            tokenizer=lambda w: settings.get_tokenizer_name(w.dataset),
            ridge=settings.ridge,
            seed=lambda w: w.seed,
        ),


use rule run_step as table1 with:
    """Table 1: the cosine's rho, over word2vec's dimensions and window."""
    input:
        datasets=list_datasets(table1.datasets),
        vectors=list_encodings(table1.datasets, GRID_CELLS, settings.seeds),
    output:
        table=list_table_files("table1"),
    params:
        **build_table_params("table1", table1.datasets),


use rule run_step as table2 with:
    """Table 2: each representation under the paper's three protocols."""
    input:
        datasets=list_datasets(table2.datasets),
        predictions=expand(
            rules.predict_pairs.output,
            dataset=table2.datasets,
            encoder=table2.encoders,
            seed=settings.seeds,
        ),
    output:
        table=list_table_files(
            "table2", *expand("{d}.{e}.csv", d=table2.datasets, e=table2.encoders)
        ),
    params:
        **build_table_params("table2", table2.datasets, pooling=table2.pooling),


use rule run_step as controls with:
    """Table 2 beside the controls, with a protocol that holds out sentences."""
    input:
        datasets=rules.table2.input.datasets,
        predictions=rules.table2.input.predictions,
        controls=expand(rules.predict_controls.output, dataset=table2.datasets, seed=settings.seeds),
    output:
        table=list_table_files(
            "controls", "paired.csv", *expand("{d}.{c}.csv", d=table2.datasets, c=CONTROLS)
        ),
    resources:
        **build_resources(Cost(seconds=30)),
    params:
        **build_table_params("controls", table2.datasets, pooling=table2.pooling),


use rule table2 as parts_of_speech with:
    """Table 2 for each part of speech."""
    output:
        table=list_table_files("parts_of_speech"),
    params:
        **build_table_params("parts_of_speech", table2.datasets, pooling=table2.pooling),
