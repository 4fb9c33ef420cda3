"""Faults lose no finished work and never give a wrong number."""

import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

HANG = """
    while shard.replications.start and __import__("os").path.exists("hang"):
        open("hanging", "w").close()
        __import__("time").sleep(0.1)
    coin = shard"""


def test_after_kill_9_only_unfinished_shards_are_redone(fresh, reference):
    fresh.edit("coins.py", "\n    coin = shard", HANG)
    (fresh.root / "hang").touch()
    output = fresh.root / "output.txt"
    with output.open("w") as stream:
        process = psutil.Popen(
            [sys.executable, "-m", "snakemake", "--cores=2"],
            cwd=fresh.root,
            env=fresh.environment,
            stdout=stream,
            stderr=subprocess.STDOUT,
        )
    try:
        while not ("(Rule: judge)" in output.read_text() and (fresh.root / "hanging").exists()):
            assert process.poll() is None, output.read_text()
            time.sleep(0.05)
    finally:
        process.suspend()
        for victim in [*process.children(recursive=True), process]:
            with suppress(psutil.NoSuchProcess):
                victim.kill()
        process.wait()
    (fresh.root / "hang").unlink()

    fresh.snakemake("--unlock")
    redone = {job for job in fresh.jobs() if job.startswith("simulate/")}
    assert redone == {"simulate/toy.coins.tosses.16-40"}
    assert fresh.published() == reference.published()


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_a_full_disk_leaves_no_result_and_the_next_run_mends_it(finished, reference):
    (shard,) = finished.root.glob("results/simulate/*.16-40.*")
    shard.unlink()
    shard.with_name(f".{shard.name}.part").symlink_to("/dev/full")
    assert "No space left on device" in finished.snakemake("--until=simulate", status=1)
    assert not list(shard.parent.glob("*.16-40.*"))
    finished.snakemake("--until=simulate")
    assert finished.files() == reference.files()


def test_a_job_that_kills_its_process_fails_alone(fresh):
    fresh.edit(
        "coins.py", "\n    coin = shard", "\n    __import__('os')._exit(9)\n    coin = shard"
    )
    assert "ended with status 9" in fresh.snakemake("--cores=1", status=1)
    assert (fresh.root / "figures/toy-sums.csv").exists()


def test_a_truncated_result_is_computed_again(finished):
    (shard,) = finished.root.glob("results/simulate/*.0-16.*")
    content = shard.read_bytes()
    shard.write_bytes(content[:-20])
    jobs = finished.jobs("--until=simulate")
    assert jobs == {"simulate/toy.coins.tosses.0-16"}
    assert shard.read_bytes() == content


def test_the_report_outlives_changed_verdicts_and_a_check_that_raises(finished):
    finished.edit("sums.py", "(bounded(table, 2), bounded(table, 1))", "table.misspelt")
    finished.edit("sums.py", "expected=Verdict.REFUTED", "expected=Verdict.NOT_REPRODUCED")
    output = finished.snakemake(status=1)
    report = finished.read("paper_checks.md")
    for surprise in (
        "toy-sum-printed: expected not-reproduced, got refuted",
        "toy-sum-corrected: expected reproduced, got error",
    ):
        assert surprise in output
        assert surprise in report.partition("\n## ")[0]
    assert "no attribute 'misspelt'" in finished.read("paper_checks/toy.md")
    assert finished.jobs("--dry-run") == {"gate"}
