"""What the workflow runs again, and what it leaves alone."""

import shutil

COINS = {"simulate/toy.coins.tosses.0-16", "simulate/toy.coins.tosses.16-40"}
SUMS = {"simulate/toy.sums.totals.0-1"}


def simulations(jobs):
    return {job for job in jobs if job.startswith("simulate/")}


def test_a_finished_workflow_has_nothing_to_do(finished):
    assert "Nothing to be done" in finished.snakemake()


def test_editing_a_helper_reruns_only_the_experiments_that_reach_it(finished):
    finished.edit("coins.py", "random(FLIPS) < bias", "random(FLIPS) <= bias")
    jobs = finished.jobs("--dry-run")
    assert simulations(jobs) == COINS
    assert {"judge/toy.coins", "figure/toy-coins", "report", "gate"} <= jobs
    assert not {"judge/toy.sums", "table/toy-sums"} & jobs


def test_editing_a_plot_reruns_no_simulation_and_no_check(finished):
    finished.edit("coins.py", 'xlabel="flips"', 'xlabel="tosses"')
    assert finished.jobs("--dry-run") == {"figure/toy-coins"}


def test_editing_a_criterion_reruns_its_check_alone(finished):
    finished.edit("coins.py", "TOLERANCE = 5", "TOLERANCE = 6")
    assert finished.jobs("--dry-run") == {"judge/toy.coins", "figure/bound-slack", "report", "gate"}


def test_a_fresh_clone_recomputes_its_committed_files(finished):
    for name in ("results", ".snakemake"):
        shutil.rmtree(finished.root / name)
    (finished.root / ".linbandit-written").unlink()
    assert simulations(finished.jobs("--dry-run")) == COINS | SUMS
    assert finished.jobs("--dry-run", "figures/toy-coins.png") == COINS | {"figure/toy-coins"}


def test_another_seed_and_back_restores_every_byte_without_simulating(finished, reference):
    finished.snakemake("--config", "seed=7")
    assert "seed 7" in finished.read("paper_checks.md")
    for name in ("figures/toy-coins.png", "figures/checks.csv"):
        assert finished.published()[name] != reference.published()[name]
    assert not simulations(finished.jobs())
    assert finished.published() == reference.published()


def test_a_figure_replaced_behind_the_workflows_back_is_redrawn(finished):
    shutil.copy(finished.root / "figures/bound-slack.png", finished.root / "figures/toy-coins.png")
    assert finished.jobs() == {"figure/toy-coins"}
    (kept,) = finished.root.glob("results/replaced/figures/toy-coins.*.png")
    assert kept.read_bytes() == finished.published()["figures/bound-slack.png"]


def test_settings_rerun_only_their_experiments_and_never_meet_a_shell(finished):
    text = '$(touch a); `touch b` {threads} "it'
    targets = ["figures/toy-coins.csv", "paper_checks.md"]
    (finished.root / "mine.yaml").write_text(f"settings: {{coin: '{text}'}}")
    flags = ["--configfile", "mine.yaml", "--config", "settings={biases: [1e-1]}"]
    jobs = finished.jobs(*targets, *flags)
    assert simulations(jobs) == COINS
    assert text.replace('"', '""') + " 0.1" in finished.read("figures/toy-coins.csv")
    assert "Settings were overridden:** `biases = (0.1,)`" in finished.read("paper_checks.md")
    assert not list(finished.root.glob("[ab]"))
