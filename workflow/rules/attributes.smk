# Mao et al.: from triples to features, from features to a forest's answers, and their tables.

WITH_DEFINITIONS = "+definitions"
attributes = settings.attributes
LEXICON = "glossary" if attributes.glossary else "wordnet"
FOREST_PATH = "{model,[^/]+}/{vectors,[ct]{3}}{definitions,(.definitions)?}/seed{seed}"
FOREST_GRID = dict(model=attributes.models, vectors=attributes.vectors)
FINAL_FOREST = dict(model=attributes.final_model, vectors=attributes.final_vectors)


use rule run_step as read_triples with:
    """The task's three splits, or the user's own, validated."""
    input:
        unpack(find_triples),
    output:
        triples=directory(RESULTS / "attributes/triples"),
    params:
        **build_step_params("data:read_triples"),


use rule run_step as train_attribute_word2vec with:
    """Word and context vectors, with Mao et al.'s settings."""
    input:
        corpus=RESULTS / "corpora" / attributes.corpus,
    output:
        model=directory(RESULTS / "attributes/word2vec/{model,skipgram|cbow}/seed{seed}"),
    priority: lambda w: int(estimate_attribute_training(w).seconds)
    threads: settings.word2vec.threads
    resources:
        **build_resources(estimate_attribute_training),
    params:
        **build_word2vec_params(get_attribute_run),


use rule run_step as match_definitions with:
    """Features 4 and 5: does the attribute appear in each word's definitions?"""
    input:
        triples=rules.read_triples.output.triples,
        lexicon=lambda w: (
            project.find_files(attributes.glossary, "attributes", "glossary")
            if attributes.glossary
            else project.find_source("wordnet")
        ),
    output:
        features=RESULTS / "attributes/definitions.csv",
    params:
        **build_step_params(
            "attributes:match_definitions",
            is_wordnet=not attributes.glossary,
            matching=attributes.matching,
        ),


use rule run_step as fit_forest with:
    """Forests on the three cosines, and with `+definitions` on all five features."""
    input:
        triples=rules.read_triples.output.triples,
        model=find_attribute_vectors,
        definitions=lambda w: list(rules.match_definitions.output) if w.definitions else [],
    output:
        predictions=add_metadata(RESULTS / "attributes/forests" / FOREST_PATH, ".csv"),
    resources:
        **build_resources(Cost(seconds=20)),
    params:
        **build_forest_params(),


use rule run_step as fit_definition_forest with:
    """Forests on the definitions alone."""
    input:
        triples=rules.read_triples.output.triples,
        definitions=list(rules.match_definitions.output),
    output:
        predictions=add_metadata(RESULTS / "attributes/forests/definitions", ".csv"),
    params:
        **build_step_params(
            "attributes:fit_forest",
            forest=attributes.forest,
            labels=dict(
                lexicon=LEXICON,
                is_papers=(LEXICON, attributes.matching) == ("wordnet", "substring"),
            ),
        ),


use rule run_step as attributes_table2 with:
    """Their Table 2: word and context vectors."""
    input:
        forests=list_forests(**FOREST_GRID),
    output:
        table=list_table_files(
            "attributes_table2", *list_answers("{model}.{vectors}", **FOREST_GRID)
        ),
    params:
        **build_table_params("attributes_table2", paper_data=attributes.uses_paper_data),


use rule run_step as attributes_table3 with:
    """Their Table 3: definitions."""
    input:
        forests=list(rules.fit_definition_forest.output),
    output:
        table=list_table_files("attributes_table3", *list_answers(LEXICON)),
    params:
        **build_table_params("attributes_table3", paper_data=attributes.uses_paper_data),


use rule run_step as attributes_table4 with:
    """Their Table 4: both together."""
    input:
        forests=list_forests(WITH_DEFINITIONS, **FINAL_FOREST),
        cosines=list_forests(**FINAL_FOREST),
        definitions=list(rules.fit_definition_forest.output),
    output:
        table=list_table_files(
            "attributes_table4", *list_answers(f"{{model}}+{LEXICON}.{{vectors}}", **FINAL_FOREST)
        ),
    params:
        **build_table_params("attributes_table4", paper_data=attributes.uses_paper_data),


use rule run_step as attributes_controls with:
    """Predictors that need no training: the majority class, and cosine 1 > cosine 2."""
    input:
        forests=list_forests(**FOREST_GRID),
    output:
        table=list_table_files("attributes_controls"),
    params:
        **build_table_params("attributes_controls", paper_data=attributes.uses_paper_data),


# Why the forests are near chance: a learning curve, and other readings of the paper.
# The paper calls CBOW the reverse of skip-gram, so its two matrices may have each other's names.
IS_TRAINED = attributes.final_model in ("cbow", "skipgram")
SWAPPED_VECTORS = [attributes.final_vectors.translate(str.maketrans("ct", "tc"))] * IS_TRAINED
VARIANTS = dict(
    FINAL_FOREST, vectors=[attributes.final_vectors, *SWAPPED_VECTORS], seed=settings.seeds
)
CURVE_MODEL = attributes.final_model if IS_TRAINED else "cbow"


use rule train_attribute_word2vec as train_on_part with:
    """Mao et al.'s vectors from the first part of the corpus."""
    output:
        model=directory(
            RESULTS
            / "attributes/word2vec/{model,skipgram|cbow}-{percent,[1-9][0-9]?}percent/seed{seed}"
        ),
    params:
        **build_word2vec_params(
            get_attribute_run, "models:train_on_part", percent=lambda w: w.percent
        ),


use rule run_step as attributes_curve with:
    """The forest and the cosine rule over the size of the corpus."""
    input:
        forests=list_forests(
            model=[CURVE_MODEL + part for part in ("-6percent", "-25percent", "")],
            vectors=attributes.final_vectors,
        ),
    output:
        table=list_table_files("attributes_curve"),
    params:
        **build_table_params("attributes_curve", paper_data=attributes.uses_paper_data),


use rule fit_forest as try_readings with:
    """Forests fitted in the other ways that the paper allows, and within the validation split."""
    output:
        predictions=add_metadata(RESULTS / "attributes/readings" / FOREST_PATH, ".csv"),
    params:
        **build_forest_params(all_variants=True),


use rule run_step as attributes_diagnosis with:
    """Why the forests are near chance, and the reading that validation chooses."""
    input:
        cosines=expand(rules.try_readings.output, definitions="", **VARIANTS),
        with_definitions=expand(rules.try_readings.output, definitions=WITH_DEFINITIONS, **VARIANTS),
    output:
        table=list_table_files("attributes_diagnosis"),
    params:
        **build_table_params("attributes_diagnosis", paper_data=attributes.uses_paper_data),
