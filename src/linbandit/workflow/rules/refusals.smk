# What is refused before anything runs.
import argparse
import os
import re
from pathlib import Path

from snakemake.utils import validate

from linbandit.cli.job import unknown
from linbandit.cli.papers import PAPERS, WORKFLOW


def refuse_a_misspelt_profile():
    """Snakemake passes over a workflow profile that it cannot find, and runs everything."""
    parser = argparse.ArgumentParser(add_help=False)
    parser.add_argument("--workflow-profile")
    name = parser.parse_known_args()[0].workflow_profile
    start = Path(workflow.workdir_init)
    places = [start, start / "profiles", start / Path(workflow.main_snakefile).parent / "profiles"]
    if name and name != "none" and not any((place / name).exists() for place in places):
        raise WorkflowError(unknown("profile", name, os.listdir(WORKFLOW / "profiles")))


if workflow.is_main_process:
    refuse_a_misspelt_profile()

KEYS = re.findall(r"^(\w+):", (WORKFLOW / "config.yaml").read_text("utf-8"), re.MULTILINE)
for key in config:
    if key not in KEYS:
        raise WorkflowError(unknown("key", str(key), KEYS))

config["papers"] = os.environ.get(PAPERS) or config["papers"]
validate(config, "../config.schema.yaml")

# Cluster executors pass --config on through two shells, quoted only by repr().
for entry in workflow.config_settings.config_args or ():
    if re.search(r"[$`\\]", repr(entry)):
        raise WorkflowError(f"A shell could misread --config {entry}; put it in a --configfile.")
