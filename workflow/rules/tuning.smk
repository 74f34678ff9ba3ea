# Usage similarity beyond the paper: the ready models' tables, and the recipes that rebuild them.

usim = settings.usim_best


use rule run_step as usim_development with:
    """The ready models on the data that their settings are chosen by."""
    input:
        datasets=list_datasets(usim.development),
        vectors=lambda w: list_encodings(usim.development, usim.encoders, settings.seeds),
    output:
        table=list_table_files("usim_development"),
    params:
        **build_table_params("usim_development", usim.development),


use rule run_step as usim_best with:
    """The ready models on unseen lemmas, beside untuned encoders and published figures."""
    input:
        datasets=list_datasets(usim.datasets),
        vectors=lambda w: list_encodings(usim.datasets, usim.encoders, settings.seeds),
    output:
        table=list_table_files(
            "usim_best", *expand("{d}.{e}.csv", d=usim.datasets, e=usim.encoders)
        ),
    resources:
        **build_resources(Cost(seconds=30)),
    params:
        **build_table_params("usim_best", usim.datasets),


use rule run_step as train_adapter with:
    """A recipe's adapter, on openly licensed data without the lemmas of its test sets."""
    input:
        pretrained=lambda w: project.get_pretrained_path(get_recipe(w).adapter),
        train=lambda w: list_datasets(get_recipe(w).adapter.train),
        lemmas=lambda w: list_datasets(get_recipe(w).without_lemmas_of),
        graphs=lambda w: find_sources(get_recipe(w).without_graph_lemmas_of),
        sentences=lambda w: list_datasets(get_recipe(w).without_sentences_of),
    output:
        adapter=directory(RESULTS / "adapters/{recipe}"),
    priority: lambda w: 60 + get_recipe(w).adapter.pieces // 300
    threads: lambda w: get_recipe(w).adapter.threads
    resources:
        **build_resources(lambda w: Cost(6000, 60 + get_recipe(w).adapter.pieces / 300)),
    params:
        **build_step_params(
            "tuning:train_adapter",
            store=STORE,
            settings=lambda w: get_recipe(w).adapter,
            seed=settings.seeds[0],
        ),


use rule run_step as calibrate_model with:
    """A ready model as it is shipped, with its scale from 1 to 4 and its sense threshold."""
    input:
        adapter=rules.train_adapter.output.adapter,
        pretrained=lambda w: project.get_pretrained_path(get_recipe(w).adapter),
        pairs=lambda w: list_datasets(get_recipe(w).scale)[0],
        senses=lambda w: find_sources(filter(None, [get_recipe(w).senses])),
    output:
        model=directory(RESULTS / "models/{recipe}"),
    resources:
        **build_resources(Cost(6000, 600)),
    params:
        **build_step_params(
            "tuning:calibrate_model", reading=lambda w: get_recipe(w).inference_options
        ),
