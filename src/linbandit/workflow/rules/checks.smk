localrules:
    gate,


rule simulate:
    """One shard of a costly experiment, or a module's cheap experiments."""
    input:
        lambda wildcards: inputs(wildcards.name),
    output:
        at("results/simulate/{name}.pkl.gz"),
    log:
        at("results/logs/simulate/{name}.log"),
    wildcard_constraints:
        name=names_of("simulate"),
    # The longest go first, so that no core waits for one at the end.
    priority: lambda wildcards: math.ceil(job_at(wildcards).seconds)
    threads: 1
    resources:
        mem_mb=1000,
        runtime=minutes,
    run:
        work(wildcards.name, threads, log)


use rule simulate as judge with:
    output:
        at("results/judge/{name}.pkl.gz"),
    log:
        at("results/logs/judge/{name}.log"),
    wildcard_constraints:
        name=names_of("judge"),


use rule simulate as figure with:
    output:
        at("figures/{name}.csv"),
        captioned("figures/{name}.png"),
        at("figures/{name}.pdf"),
    log:
        at("results/logs/figure/{name}.log"),
    wildcard_constraints:
        name=names_of("figure"),
    params:
        caption=lambda wildcards: job_at(wildcards).caption,


use rule figure as table with:
    output:
        captioned("figures/{name}.csv"),
    log:
        at("results/logs/table/{name}.log"),
    wildcard_constraints:
        name=names_of("table"),


rule report:
    input:
        lambda _: inputs("checks"),
    output:
        [
            report(at(path), category="Summary", labels={"name": path})
            for path in PLAN.jobs["checks"].outputs
        ],
    log:
        at("results/logs/report.log"),
    threads: 1
    resources:
        mem_mb=1000,
        runtime=10,
    run:
        work("checks", threads, log)


rule gate:
    """Apart from the report, because Snakemake deletes the outputs of a job that fails."""
    input:
        lambda _: inputs("gate"),
    output:
        at("results/gate.txt"),
    log:
        at("results/logs/gate.log"),
    threads: 1
    resources:
        mem_mb=1000,
        runtime=10,
    run:
        work("gate", threads, log)


onstart:
    if altered := output_folder.keep_altered(PLAN.root, PLAN.visible):
        logger.info(
            f"{len(altered)} of the report's files, such as {altered[0]}, were changed or made "
            f"elsewhere. Copies are kept in {at(output_folder.REPLACED)}."
        )
    output_folder.record(PLAN.root, PLAN.visible)


onerror:
    output_folder.record(PLAN.root, PLAN.visible)


onsuccess:
    output_folder.record(PLAN.root, PLAN.visible)
    if PLAN.is_done(PLAN.jobs["checks"]):
        logger.info(f"The report is {(PLAN.root / 'paper_checks.md').resolve()}")
