import json
import math
import re
import sys

from linbandit.cli.job import plan_for

# Cluster executors pass --config on through two shells, quoted only by repr().
for entry in workflow.config_settings.config_args or ():
    if re.search(r"[$`\\]", repr(entry)):
        raise WorkflowError(f"A shell could misread --config {entry}; put it in a --configfile.")

try:
    PLAN = plan_for(config)
except ValueError as error:
    raise WorkflowError(str(error)) from None

# The config goes to jobs as a global, since a change of `params` would rerun every one of them.
COMMAND = [sys.executable, "-P", "-m", "linbandit.cli.job", json.dumps(config)]


def at(path):
    return str(PLAN.root / path)


def jobs_of(*rules):
    return [job for job in PLAN.jobs.values() if job.rule in rules]


def outputs_of(*rules):
    return [at(path) for job in jobs_of(*rules) for path in job.outputs]


def names_of(rule):
    return "|".join(re.escape(job.name) for job in jobs_of(rule)) or "(?!)"


def inputs(name):
    """The job's inputs. Also forces the job unless its receipt vouches for its outputs.

    Snakemake trusts any file that exists: a committed one, a truncated one, another seed's.
    """
    job = PLAN.jobs[name]
    if workflow.is_main_process and not PLAN.is_done(job):
        workflow.dag.forcefiles.update(at(path) for path in job.outputs)
    return [at(path) for path in job.inputs]


def job_at(wildcards):
    return PLAN.jobs[wildcards.name]


def minutes(wildcards):
    """Five times the estimate, for slow nodes, and ten more for starting and compiling."""
    return 10 + math.ceil(5 * job_at(wildcards).seconds / 60)


def captioned(path):
    return report(
        at(path),
        caption="../report/caption.rst",
        category=lambda wildcards: job_at(wildcards).category,
        labels={"name": "{name}"},
    )
