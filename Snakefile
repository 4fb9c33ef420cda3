# The rules live in workflow/, which is also installed with the package for `linbandit reproduce`.
include: "workflow/Snakefile"
include: "tests/mutants/rules.smk"


rule reproduce:
    default_target: True
    input:
        rules.all.input,
