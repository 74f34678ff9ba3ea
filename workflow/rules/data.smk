# Getting and preparing data. Downloads run where Snakemake does: cluster nodes may have no network.


use rule run_step as download with:
    """A source's files, each checked against its checksum."""
    output:
        files=directory(RESULTS / "sources/{source,[^/]+}"),
    priority: TOP_PRIORITY
    localrule: True
    resources:
        **build_resources(costs.estimate_download),
    params:
        **build_step_params(
            "data:download_source",
            store=DOWNLOAD_STORE,
            content=lambda w: get_source(w).content_key,
            hints=lambda w: dict(name=w.source, source=get_source(w), mirror=project.mirror),
            labels=lambda w: labels.get_credit(project, w.source),
        ),


use rule run_step as fetch_pretrained with:
    """A Hugging Face model, from the hub or from a directory of the user's."""
    input:
        files=lambda w: (
            project.find_files(n) if resolve_path(n := get_pretrained(w).name).is_dir() else []
        ),
    output:
        model=directory(RESULTS / "pretrained/{name,[^/]+}"),
    priority: TOP_PRIORITY
    localrule: True
    resources:
        **build_resources(
            lambda w: Cost(500, 30, 0 if resolve_path(get_pretrained(w).name).is_dir() else 700)
        ),
    params:
        **build_step_params(
            "data:fetch_pretrained",
            store=DOWNLOAD_STORE,
            name=lambda w: get_pretrained(w).name,
            revision=lambda w: get_pretrained(w).revision,
            hints=dict(mirror=project.mirror),
            labels=lambda w: dict(
                credit=[get_pretrained(w).name, "A Hugging Face model.", "see its card"]
            ),
        ),


rule report_missing_file:
    """Fails in place of a file that is missing, so that the other targets go on."""
    output:
        never=RESULTS / ".missing/{file}",
    log:
        project.logs / "missing/{file}.log",
    localrule: True
    conda:
        str(BUNDLE / "envs/environment.yaml")
    resources:
        **build_resources(Cost()),
    params:
        message=lambda w: project.missing_files.get(w.file),
    shell:
        "echo {params.message:q} | tee {log:q} >&2; exit 1"


use rule run_step as tokenize with:
    """One shard of a large corpus."""
    input:
        files=lambda w: project.find_origin("corpora", w.corpus),
    output:
        blocks=temp(directory(RESULTS / "shards/{corpus}/{shard}-of-{shards}")),
    priority: TOP_PRIORITY
    resources:
        **build_resources(costs.estimate_tokenizing),
    params:
        **build_corpus_params(
            shard_step="data:tokenize_shard", hints=lambda w: dict(shard=w.shard, shards=w.shards)
        ),


use rule run_step as prepare_corpus with:
    """One vocabulary, and the text as its ids, for all trainers to share."""
    input:
        list_shards,
        files=lambda w: project.find_origin("corpora", w.corpus),
    output:
        corpus=directory(RESULTS / "corpora/{corpus}"),
    priority: TOP_PRIORITY
    resources:
        **build_resources(costs.estimate_tokenizing),
    params:
        **build_corpus_params(
            hints=lambda w: dict(shards=list_shards(w)),
            labels=lambda w: labels.get_credit(project, settings.corpora[w.corpus].source),
        ),


use rule run_step as read_pairs with:
    """A dataset's rated pairs of usages, validated."""
    input:
        files=lambda w: project.find_origin("datasets", w.dataset),
    output:
        pairs=directory(RESULTS / "datasets/{dataset}"),
    params:
        **build_step_params(
            "data:read_pairs",
            reading=lambda w: settings.datasets[w.dataset].get_read_options(project.sources),
            labels=lambda w: labels.get_credit(project, settings.datasets[w.dataset].source),
        ),
