from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import linbandit as lb
from linbandit.cli.commands import main
from linbandit.engine.instances import Instances
from linbandit.tools.audit import policy
from linbandit.tools.audit.cases import cases
from linbandit.tools.audit.setting import FALSE_ALARMS, allowed_failures, setting_for
from linbandit.tools.audit.subjects import audit_file

EXAMPLES = Path(__file__).parents[2] / "examples"
SMALL = {"horizon": 5_000, "replications": 48}


def broken(report):
    rows = report.checks.query("verdict == 'BROKEN'")
    return set(zip(rows.case, rows.guarantee, strict=True))


@pytest.fixture
def only(monkeypatch):
    """Audit on these cases alone, since each kind of environment compiles a kernel."""

    def keep(*names):
        monkeypatch.setattr(policy, "cases", lambda *a: [c for c in cases(*a) if c.name in names])

    return keep


@pytest.mark.parametrize(("runs", "delta"), [(96, 0.05), (1000, 1e-4), (200, 0.5)])
def test_the_allowance_is_the_least_that_keeps_false_alarms_rare(runs, delta):
    allowed = allowed_failures(runs, delta)
    assert stats.binom.sf(allowed, runs, delta) <= FALSE_ALARMS
    assert stats.binom.sf(allowed - 1, runs, delta) > FALSE_ALARMS


def test_theorem_2_passes_at_its_own_width_and_fails_under_more_noise():
    target = f"{EXAMPLES}/radii.py:theorem2"
    report = audit_file(target, horizon=1000, replications=200)
    assert report.passed
    assert report.curves.width_ratio.to_numpy() == pytest.approx(1, abs=1e-3)
    noisy = audit_file(target, horizon=1000, replications=200, noise=3)
    assert not noisy.passed
    assert "noise R = 3 (given), ridge λ = 1 (default)" in str(noisy.setting)


def test_the_mixture_radius_passes_and_is_narrower():
    report = audit_file(f"{EXAMPLES}/radii.py:mixture", horizon=1000, replications=200)
    assert report.passed
    assert (report.curves.width_ratio < 1).all()


def test_the_command_catches_a_fixed_time_radius_and_writes_a_report(tmp_path, capsys):
    target = f"{EXAMPLES}/radii.py:fixed_time"
    assert main(["audit", target, f"--out={tmp_path}", "--replications=200"]) == 1
    assert "FAILED: coverage on stopping (d = 32)" in capsys.readouterr().out
    assert "**FAILED" in (tmp_path / "report.md").read_text(encoding="utf-8")
    assert list(pd.read_csv(tmp_path / "checks.csv").verdict).count("BROKEN") == 1
    assert (tmp_path / "curves.png").read_bytes().startswith(b"\x89PNG")


def test_oful_passes_everywhere_and_alike_in_all_units(tmp_path):
    report = lb.audit(lb.OFUL, noise=0.1, delta=0.05, out=tmp_path, **SMALL)
    assert report.passed
    assert list(report.checks.verdict) == ["holds"] * 30
    regret = report.measures.set_index("case").regret
    assert regret["large features"] == pytest.approx(regret["greedy actions"])
    assert regret["large rewards"] == pytest.approx(1000 * regret["greedy arms"])
    assert "lower bound" in set(pd.read_csv(tmp_path / "curves.csv").policy)


def test_the_printed_switching_rule_fails_where_the_repaired_one_passes(only):
    only("changing sets", "stale optimism")
    assert audit_file(f"{EXAMPLES}/policies.py:repaired", **SMALL).passed
    printed = audit_file(f"{EXAMPLES}/policies.py:printed", **SMALL)
    assert broken(printed) == {("stale optimism", g) for g in ("sublinear regret", "regret bound")}


def test_greedy_falls_into_its_trap_and_is_not_judged_in_units_that_it_cannot_know(only):
    only("greedy arms", "large rewards")
    report = lb.audit(lb.Greedy, horizon=5_000, replications=200)
    assert not report.passed
    assert list(report.checks.verdict) == ["BROKEN", "not judged"]


@pytest.mark.parametrize(("name", "played"), [("ucb", 3), ("forced", 2)])
def test_the_papers_other_policies_pass_on_what_they_fit(name, played):
    report = audit_file(f"{EXAMPLES}/policies.py:{name}", **SMALL)
    assert list(report.checks.verdict) == ["holds"] * played
    assert "Skipped unit ball: the policy does not play the unit ball." in report.notes


def test_a_users_policy_passes_under_the_setting_that_it_states(only):
    only("greedy actions", "large features")
    report = audit_file(f"{EXAMPLES}/policies.py:GrowingBonus", **SMALL)
    assert list(report.checks.verdict) == ["holds"] * 2
    assert "noise R = 0.5 (the policy's)" in str(report.setting)


def test_understated_noise_breaks_coverage_and_slowness_is_undecided(only):
    only("greedy arms")
    rash = lb.audit(lb.OFUL(noise=0.1, delta=0.05), noise=2, **SMALL)
    assert ("greedy arms", "coverage") in broken(rash)
    slow = lb.audit(lb.OFUL(noise=100, delta=0.05), **SMALL)
    assert slow.passed
    assert list(slow.checks.verdict) == ["undecided", "holds", "holds"]


def test_the_cases_keep_the_hypotheses():
    setting = setting_for({"norm_bound": 0.3, "noise": 2.0}, {}, policy.DEFAULTS)
    for case in cases(setting, 1000):
        assert case.environment.noise == 2 * case.factors.get("noise", 1)
        for seed in range(10):
            norm = np.linalg.norm(Instances(case.environment, seed).template.theta)
            assert norm <= 0.3 * case.factors.get("norm_bound", 1) * (1 + 1e-12)


POLICY = "import linbandit as lb\nclass f(lb.Policy):\n"


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("def f(:", "SyntaxError: invalid syntax (mine.py, line 1)"),
        ("x = 1\nx / 0", "mine.py, line 2: ZeroDivisionError"),
        ("raise SystemExit", "line 1: SystemExit"),
        ("def g(t, d, log_det): return 1", "does not define f. Its functions and policies: g"),
        ("f = 3", "a Policy or a Policy class, not 3"),
        ("def f(t): return 1", "must take the arguments (t, d, log_det)"),
        ("def f(t, d, log_det):\n    return 1 / (t - 1)", "line 2: ZeroDivisionError"),
        ("def f(t, d, log_det): pass", "gives no radius"),
        (POLICY + "    alpha: float", "audit an instance"),
        (POLICY + "    def start(self, problem): problem.size", "must define select"),
        (
            POLICY + "    def start(self, p): p.size\n    def select(self, t, actions): return 0",
            "mine.py, line 3: AttributeError",
        ),
    ],
)
def test_a_fault_in_the_users_file_gets_one_line(tmp_path, capsys, source, cause):
    (tmp_path / "mine.py").write_text(source)
    assert main(["audit", f"{tmp_path}/mine.py:f", f"--out={tmp_path}/out"]) == 2
    message = capsys.readouterr().err
    assert cause in message
    assert message.count("\n") == 1


@pytest.mark.parametrize(
    ("target", "options", "cause"),
    [
        ("radii.py", {}, "expected FILE:NAME"),
        ("absent.py:f", {}, "there is no file"),
        ("radii.py:mixture", {"delta": 2}, "delta must lie"),
        ("radii.py:mixture", {"replications": 3}, "ask for more replications"),
    ],
)
def test_a_wrong_request_is_refused(target, options, cause):
    with pytest.raises((ValueError, OSError), match=cause):
        audit_file(f"{EXAMPLES}/{target}", **options)
