# The rules are installed with the package, for `linbandit reproduce`. So is a copy of profiles/.
include: "src/linbandit/workflow/Snakefile"
include: "tests/mutants/rules.smk"


rule reproduce:
    default_target: True
    input:
        rules.all.input,
