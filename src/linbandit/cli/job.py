"""The processes that run the workflow's jobs.

Importing, planning and waking the compiler cost more than most jobs do, so a worker stays for job
after job. It speaks a line of JSON at a time, and no shell is involved.
"""

from __future__ import annotations

import atexit
import difflib
import json
import os
import subprocess
import sys
import traceback
from collections.abc import Mapping
from contextlib import suppress
from fnmatch import filter as matching
from pathlib import Path
from typing import Any

from linbandit import papers
from linbandit.checks.catalogue import Catalogue
from linbandit.checks.options import Options
from linbandit.checks.plan import Job, Plan

# With our own sys.path, the worker finds the package however it was installed.
START = (
    "import json, sys; sys.path[:] = json.loads(input()); "
    "from linbandit.cli.job import serve; serve()"
)
# Snakemake hands out the cores, so no library may take more.
ONE_THREAD = ("OMP", "OPENBLAS", "MKL", "NUMEXPR")


class JobError(Exception):
    pass


def catalogue_for(folder: str | None) -> Catalogue:
    return Catalogue.discover(Path(folder).expanduser() if folder else papers)


def plan_for(config: Mapping[str, Any]) -> Plan:
    catalogue = catalogue_for(config["papers"])
    if config["only"] is None:
        ids = [claim.id for claim in catalogue.claims]
        config = {**config, "only": [each for each in config["headline"] if matching(ids, each)]}
    options = Options.parse(config, catalogue.experiments)
    return Plan(catalogue, options, Path(str(config["output"])))


def unknown(kind: str, name: str, known: list[str]) -> str:
    near = "".join(f"did you mean {each!r}? " for each in difflib.get_close_matches(name, known, 1))
    return f"the {kind} {name!r} was unexpected: {near}There are: {', '.join(sorted(known))}"


class Workers:
    """As many as there are jobs at once. `run` is called from Snakemake's threads."""

    def __init__(self, config: Mapping[str, Any]) -> None:
        self._config = config
        self._idle: list[subprocess.Popen[str]] = []
        atexit.register(self._dismiss)

    def run(self, job: Job, threads: int, log: str) -> None:
        try:
            worker, greeting = self._idle.pop(), []
        except IndexError:
            worker, greeting = _start(), [sys.path, self._config]
        assert worker.stdin and worker.stdout
        with suppress(OSError):  # a worker that has died gives no answer, which is reported below
            for message in [*greeting, [job.name, job.digest, threads, log]]:
                print(json.dumps(message), file=worker.stdin, flush=True)
        answer = worker.stdout.readline()
        if answer and json.loads(answer) is None:
            self._idle.append(worker)
            return
        worker.communicate()
        ended = f"The job's process ended with status {worker.returncode}; did memory run out?"
        raise JobError(json.loads(answer) if answer else ended)

    def _dismiss(self) -> None:
        for worker in self._idle:
            worker.communicate()


def _start() -> subprocess.Popen[str]:
    environment = os.environ | {f"{name}_NUM_THREADS": "1" for name in ONE_THREAD}
    return subprocess.Popen(
        [sys.executable, "-P", "-c", START],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
        env=environment | {"PYTHONIOENCODING": "utf-8"},
    )


def serve() -> None:
    """A worker's life. It ends with its input, so it cannot outlive Snakemake, or with a fault."""
    answers = os.fdopen(os.dup(1), "w")
    _print_to(os.devnull)
    config, plan = json.loads(input()), None
    for request in sys.stdin:
        name, digest, threads, log = json.loads(request)
        _print_to(log)
        try:
            plan = plan or plan_for(config)
            if name not in plan.jobs or plan.jobs[name].digest != digest:
                sys.exit(f"The code or data behind {name} changed during the run; run it again.")
            plan.run(plan.jobs[name], threads)
        except BaseException as error:
            refused = isinstance(error, SystemExit)
            print(error if refused else traceback.format_exc(), file=sys.stderr)
            message = str(error) if refused else f"{type(error).__name__}: {error}"
            print(json.dumps(message), file=answers, flush=True)
            return
        _print_to(os.devnull)
        print(json.dumps(None), file=answers, flush=True)


def _print_to(path: str) -> None:
    """By descriptor, so that what compiled code prints goes there too."""
    with Path(path).open("wb") as file:
        for stream in (sys.stdout, sys.stderr):
            stream.flush()
            os.dup2(file.fileno(), stream.fileno())
