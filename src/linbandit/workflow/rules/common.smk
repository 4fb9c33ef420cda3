import math
import re

from linbandit.checks import output as output_folder
from linbandit.cli.job import JobError, Workers, plan_for

try:
    PLAN = plan_for(config)
    if workflow.is_main_process:
        output_folder.refuse_foreign(PLAN.root, PLAN.visible)
except (ValueError, OSError) as error:
    raise WorkflowError(str(error)) from None

# The config goes to jobs this way, since a change of `params` would rerun every one of them.
WORKERS = Workers(config)


def work(name, threads, log):
    try:
        WORKERS.run(PLAN.jobs[name], threads, log[0])
    except JobError as error:
        raise WorkflowError(str(error)) from None


def at(path):
    return (PLAN.root / path).as_posix()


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
