# The functions that the rules call, stage by stage.


def add_metadata(stem, suffix):
    """Return the paths of a file and of its metadata, which start with `stem`."""
    return [f"{stem}{suffix}", f"{stem}{METADATA_SUFFIX}"]


def list_table_files(table, *details):
    """Return the files of `table` one by one, so that a user's notes beside them are left alone."""
    suffixes = [".csv", ".md", ".tex", ".cells.csv", ".provenance.json", METADATA_SUFFIX]
    details = (RESULTS / table / name for name in ("findings.csv", *details))
    return [*multiext(f"{RESULTS}/{table}", *suffixes), *details]


def build_table_params(table, datasets=None, **arguments):
    """Return the params that build `table` with `arguments`, and the metadata of `datasets`."""
    if datasets:
        arguments["dataset_metadata"] = [
            labels.describe_dataset(project, name) for name in datasets
        ]
    return build_step_params("tables:build_table", table=table, **arguments)


def get_source(w):
    return look_up_name(w.source, project.sources, "sources")


def get_pretrained(w):
    return look_up_name(w.name, settings.pretrained_models, "Hugging Face models")


def build_corpus_params(**arguments):
    return build_step_params(
        "data:prepare_corpus",
        store=STORE,
        name=lambda w: w.corpus,
        reading=lambda w: project.get_declaration("corpora", w.corpus).read_options,
        **arguments,
    )


def list_shards(w):
    count = costs.count_shards(w.corpus)
    indices = range(count) if count > 1 else []
    return expand(rules.tokenize.output, corpus=w.corpus, shard=indices, shards=count)


def list_datasets(names):
    return expand(rules.read_pairs.output.pairs, dataset=names)


def get_encoder(w):
    return project.get_declaration("encoders", w.encoder)


def build_training_params(step, config_type):
    fields = set(config_type.model_fields)
    get_settings = lambda w: get_encoder(w).model_dump(include=fields)
    return build_step_params(step, store=STORE, seed=lambda w: w.seed, settings=get_settings)


def build_word2vec_params(get_run, step="models:train_word2vec", **arguments):
    engine = f"lexdiff.models.static.{settings.word2vec.engine}_engine:train_matrices"
    return build_step_params(step, engine=engine, store=STORE, settings=get_run, **arguments)


def is_slow_encoder(w):
    return project.resolve_encoder(w.encoder, w.dataset)[1].is_slow


def list_encodings(datasets, encoders, seeds):
    stems = (project.get_encoded_stem(d, e, s) for d in datasets for e in encoders for s in seeds)
    return [path for stem in dict.fromkeys(stems) for path in add_metadata(stem, ".npy")]


def get_recipe(w):
    return settings.ready[w.recipe]


def find_sources(names):
    return [path for name in names for path in project.find_source(name)]


def find_triples(w):
    files = dict(attributes.triples or dict.fromkeys(["train", "validation", "test"], []))
    inputs = {n: project.find_files(path, "attributes", "triples", n) for n, path in files.items()}
    return {"task": [] if attributes.triples else project.find_source(attributes.source), **inputs}


def get_attribute_run(w):
    return project.get_word2vec_run(w, **dict(attributes.word2vec))


def estimate_attribute_training(w):
    return costs.estimate_word2vec(attributes.corpus, get_attribute_run(w))


def find_attribute_vectors(w):
    if re.fullmatch(r"(cbow|skipgram)(-\d+percent)?", w.model):
        return [RESULTS / "attributes/word2vec" / w.model / f"seed{w.seed}"]
    return project.find_model(w.model, w.seed, corpus=attributes.corpus)


def build_forest_params(**arguments):
    return build_step_params(
        "attributes:fit_forest",
        forest=attributes.forest,
        vectors=lambda w: w.vectors,
        labels=lambda w: dict(lexicon=LEXICON if w.definitions else ""),
        **arguments,
    )


def list_forests(definitions="", **wildcards):
    return expand(
        rules.fit_forest.output, **wildcards, definitions=definitions, seed=settings.seeds
    )


def list_answers(name, **wildcards):
    suffixes, splits = ["answer.txt", "errors.csv"], ["validation", "test"]
    return expand(f"{{split}}.{name}.{{suffix}}", **wildcards, split=splits, suffix=suffixes)


def find_evidence_model(name):
    evidence = look_up_name(name, attributes_best.evidence, "kinds of evidence")
    return project.get_pretrained_path(evidence.model) if evidence.model else WORDNET


def list_evidence(w):
    return attributes_best.baseline if w.variant else attributes_best.use


def get_study_group(w):
    groups = {to_file_name(name): name for name in project.get_study(w.study).corpora}
    return look_up_name(w.group, groups, "groups")


def get_study_corpus(w):
    return project.get_study(w.study).corpora[get_study_group(w)]


def find_study_encoder(w):
    study = project.get_study(w.study)
    corpus, language = [*study.corpora.values()][0], project.get_study_language(w.study)
    return project.find_encoder_inputs(study.model, settings.seeds[0], "", corpus, language)


def get_study_store(w):
    """A Python encoder may read files that no key covers, so its vectors are not stored."""
    is_python = project.resolve_encoder(project.get_study(w.study).model)[1].kind == "python"
    return None if is_python else STORE


def get_study_encoder_options(w):
    language = project.get_study_language(w.study)
    return project.get_encoder_options(project.get_study(w.study).model, language=language)


def list_study_readings(w):
    corpora = project.get_study(w.study).corpora
    return [(group, settings.corpora[name].read_options) for group, name in corpora.items()]


def find_discovery_inputs(w):
    names = enumerate(project.get_study(w.study).corpora.values())
    corpora = {f"corpus_{index}": project.find_origin("corpora", name) for index, name in names}
    stop_list = project.find_stop_list(project.get_study_language(w.study))
    return find_study_encoder(w) | corpora | {"stop_list": stop_list}
