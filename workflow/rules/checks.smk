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
    shell:
        "{COMMAND:q} {wildcards.name:q} {threads} > {log:q} 2>&1"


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
        report(at("paper_checks.md"), category="Summary", labels={"name": "paper_checks.md"}),
        report(at("figures/checks.csv"), category="Summary", labels={"name": "checks.csv"}),
    log:
        at("results/logs/report.log"),
    threads: 1
    resources:
        mem_mb=1000,
        runtime=10,
    shell:
        "{COMMAND:q} checks {threads} > {log:q} 2>&1"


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
    shell:
        "{COMMAND:q} gate {threads} 2>&1 | tee {log:q}"


onsuccess:
    if PLAN.is_done(PLAN.jobs["checks"]):
        logger.info(f"The report is {(PLAN.root / 'paper_checks.md').resolve()}")
