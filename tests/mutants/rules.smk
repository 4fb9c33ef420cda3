# `snakemake mutants`. It needs the tests, so it is not installed with the package.
import runpy
import sys
from pathlib import Path

MUTANTS = Path(workflow.current_basedir.get_path_or_uri(secret_free=True))
PLANT = [sys.executable, str(MUTANTS / "plant.py")]
BUGS = runpy.run_path(str(MUTANTS / "bugs.py"))["BUGS"]


rule mutant:
    input:
        lambda _: [path for name in ("src", "tests") for path in (MUTANTS.parents[1] / name).rglob("*.py")],
    output:
        at("results/mutants/{bug}.json"),
    log:
        at("results/logs/mutants/{bug}.log"),
    message:
        "Planting {wildcards.bug}"
    threads: 1
    resources:
        mem_mb=1500,
        runtime=30,
    shell:
        "{PLANT:q} try {wildcards.bug:q} {output:q} > {log:q} 2>&1"


rule mutants:
    input:
        [at(f"results/mutants/{bug}.json") for bug in BUGS],
    output:
        at("figures/mutants.md"),
    localrule: True
    shell:
        "{PLANT:q} table {output:q} {input:q}"
