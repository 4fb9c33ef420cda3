"""One job of the workflow: `python -m linbandit.cli.job CONFIG_JSON NAME THREADS`."""

from __future__ import annotations

import json
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from linbandit import papers
from linbandit.checks.catalogue import Catalogue
from linbandit.checks.options import Options
from linbandit.checks.plan import Plan


def plan_for(config: Mapping[str, Any]) -> Plan:
    catalogue = Catalogue.discover(papers)
    return Plan(
        catalogue, Options.parse(config, catalogue.experiments), Path(str(config["output"]))
    )


def main(config: str, name: str, threads: str) -> None:
    plan = plan_for(json.loads(config))
    if name not in plan.jobs:  # names hold digests
        sys.exit(f"The code behind {name} has changed since the workflow started; run it again.")
    plan.run(plan.jobs[name], int(threads))


if __name__ == "__main__":
    main(*sys.argv[1:])
