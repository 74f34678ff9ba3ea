# Studies of change: from corpora to each word's usages, to their vectors, to a ranking and a page.


DISCOVERY_STUDIES = "|".join(
    ["(?!)", *(re.escape(name) for name, study in settings.change.items() if study.words is None)]
)


wildcard_constraints:
    study=r"[^/]+",
    word=r"[^/]+",


use rule run_step as find_usages with:
    """A seeded sample of each word's usages in one group's corpus."""
    input:
        files=lambda w: project.find_origin("corpora", get_study_corpus(w)),
    output:
        usages=RESULTS / "change/{study}/groups/{group,[^/]+}.json",
    resources:
        **build_resources(
            lambda w: Cost(seconds=3 + costs.estimate_tokens(get_study_corpus(w)) / 4e6)
        ),
    params:
        **build_step_params(
            "change:find_usages",
            group=get_study_group,
            words=lambda w: list(project.get_study_words(w.study).values()),
            reading=lambda w: settings.corpora[get_study_corpus(w)].read_options,
            language=lambda w: project.get_study_language(w.study),
            limit=lambda w: project.get_study(w.study).limit or USAGES_DEFAULTS.limit,
            seed=settings.seeds[0],
        ),


use rule run_step as word_usages with:
    """One word's usages in all groups. They do not depend on the other words."""
    input:
        groups=lambda w: expand(
            rules.find_usages.output,
            study=w.study,
            group=map(to_file_name, project.get_study(w.study).corpora),
        ),
    output:
        usages=RESULTS / "change/{study}/usages/{word}.json",
    localrule: True
    resources:
        **build_resources(Cost(500, 1)),
    params:
        **build_step_params(
            "change:collect_word_usages",
            word=lambda w: look_up_name(w.word, project.get_study_words(w.study), "words"),
        ),


use rule run_step as encode_word with:
    """A vector for each of one word's usages."""
    input:
        unpack(find_study_encoder),
        usages=rules.word_usages.output.usages,
    output:
        vectors=add_metadata(RESULTS / "change/{study}/vectors/{word}", ".npy"),
    resources:
        **build_resources(Cost(4000, 5)),
    params:
        **build_step_params(
            "change:encode_word",
            store=get_study_store,
            options=get_study_encoder_options,
        ),


use rule run_step as rank_words with:
    """The words by how much they changed, and the page with the evidence."""
    input:
        usages=lambda w: expand(
            rules.word_usages.output, **w, word=project.get_study_words(w.study)
        ),
        vectors=lambda w: expand(
            rules.encode_word.output, **w, word=project.get_study_words(w.study)
        ),
        stop_list=lambda w: project.find_stop_list(project.get_study_language(w.study)),
        template=ancient(PACKAGE / "reporting/change.html"),
    output:
        table=RESULTS / "change/{study}.csv",
        page=RESULTS / "change/{study}.html",
    wildcard_constraints:
        study=f"(?!(?:{DISCOVERY_STUDIES})\\.(?:csv|html)$)[^/]+",
    resources:
        **build_resources(Cost(4000, 20)),
    params:
        **build_step_params(
            "change:rank_words",
            groups=lambda w: list(project.get_study(w.study).corpora),
            language=lambda w: project.get_study_language(w.study),
            granularity=lambda w: project.get_study(w.study).granularity,
            stopwords=lambda w: project.get_stop_list(project.get_study_language(w.study)),
            words=lambda w: list(project.get_study_words(w.study).values()),
        ),


use rule run_step as discover_words with:
    """For a study with no words: screen the vocabulary, and encode the best candidates."""
    input:
        unpack(find_discovery_inputs),
    output:
        discovered=directory(RESULTS / "change/{study}/discovered"),
    resources:
        **build_resources(costs.estimate_discovery),
    params:
        **build_step_params(
            "change:discover_words",
            store=get_study_store,
            options=get_study_encoder_options,
            settings=lambda w: project.get_study(w.study).model_dump(exclude={"granularity"}),
            readings=list_study_readings,
            language=lambda w: project.get_study_language(w.study),
            stopwords=lambda w: project.get_stop_list(project.get_study_language(w.study)),
            seed=settings.seeds[0],
        ),


use rule run_step as rank_discovered_words with:
    """The candidates by how much they changed, and the page with the evidence."""
    input:
        discovered=rules.discover_words.output.discovered,
        stop_list=lambda w: project.find_stop_list(project.get_study_language(w.study)),
        template=ancient(PACKAGE / "reporting/change.html"),
    output:
        table=RESULTS / "change/{study}.csv",
        page=RESULTS / "change/{study}.html",
    wildcard_constraints:
        study=DISCOVERY_STUDIES,
    resources:
        **build_resources(Cost(4000, 20)),
    params:
        **build_step_params(
            "change:rank_discovered_words",
            granularity=lambda w: project.get_study(w.study).granularity,
            stopwords=lambda w: project.get_stop_list(project.get_study_language(w.study)),
        ),
