# The representations of King & Cook: trained on a prepared corpus, or imported from files.


use rule run_step as train_word2vec with:
    """One cell of the D×W grid."""
    input:
        corpus=rules.prepare_corpus.output.corpus,
    output:
        model=directory(
            RESULTS / "word2vec/{corpus}/{model,skipgram|cbow}-d{dimensions}-w{window}/seed{seed}"
        ),
    priority: lambda w: int(costs.estimate_word2vec(w.corpus, project.get_word2vec_run(w)).seconds)
    threads: settings.word2vec.threads
    resources:
        **build_resources(lambda w: costs.estimate_word2vec(w.corpus, project.get_word2vec_run(w))),
    params:
        **build_word2vec_params(project.get_word2vec_run),


use rule run_step as count_cooccurrences with:
    """The co-occurrence counts that GloVe is fitted to."""
    input:
        corpus=rules.prepare_corpus.output.corpus,
    output:
        counts=directory(RESULTS / "cooccurrences/{corpus}/w{window}-min{min_count}"),
    priority: TOP_PRIORITY
    resources:
        **build_resources(costs.estimate_counting),
    params:
        **build_step_params(
            "models:count_cooccurrences",
            store=STORE,
            window=lambda w: w.window,
            min_count=lambda w: w.min_count,
        ),


use rule run_step as train_glove with:
    """GloVe, by AdaGrad."""
    input:
        corpus=rules.prepare_corpus.output.corpus,
        counts=lambda w: rules.count_cooccurrences.output.counts.format(
            **dict(get_encoder(w), corpus=w.corpus)
        ),
    output:
        model=directory(RESULTS / "encoders/{encoder}/{corpus}/seed{seed}"),
    wildcard_constraints:
        encoder=project.match_encoders("glove"),
    priority: lambda w: int(costs.estimate_glove(w).seconds)
    resources:
        **build_resources(costs.estimate_glove),
    params:
        **build_training_params("models:train_glove", GloveTraining),


use rule run_step as train_context2vec with:
    """Two LSTMs that predict a word from its left and right context."""
    input:
        corpus=rules.prepare_corpus.output.corpus,
    output:
        model=directory(RESULTS / "encoders/{encoder}/{corpus}/seed{seed}"),
    wildcard_constraints:
        encoder=project.match_encoders("context2vec"),
    priority: lambda w: int(costs.estimate_recurrent(w).seconds)
    threads: lambda w: get_encoder(w).threads
    resources:
        **build_resources(costs.estimate_recurrent),
    params:
        **build_training_params("models:train_context2vec", RecurrentTraining),


use rule train_context2vec as train_skip_thoughts with:
    """GRUs that predict the previous and the next sentence."""
    wildcard_constraints:
        encoder=project.match_encoders("skip-thoughts"),
    params:
        **build_training_params("models:train_skip_thoughts", RecurrentTraining),


use rule run_step as import_encoder with:
    """A vector file, a published checkpoint or a transformer, as a model directory."""
    input:
        files=lambda w: project.find_origin("encoders", w.encoder),
    output:
        model=directory(RESULTS / "encoders/{encoder}/imported"),
    wildcard_constraints:
        encoder=project.match_encoders(None),
    priority: 60
    resources:
        **build_resources(
            lambda w: Cost(16_000 if get_encoder(w).kind == "skip-thoughts" else 6000, 60)
        ),
    params:
        **build_step_params(
            "models:import_encoder",
            store=STORE,
            settings=lambda w: get_encoder(w).model_dump(exclude={"source", "path"}),
            labels=lambda w: labels.get_credit(project, dict(get_encoder(w)).get("source")),
        ),
