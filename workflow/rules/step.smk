# The rule that all steps inherit from.


rule run_step:
    """No target: the template of every rule that runs a function in `pipeline/steps`."""
    conda:
        str(BUNDLE / "envs/environment.yaml")
    resources:
        **build_resources(Cost()),
    shell:
        hooks.JOB_COMMAND
