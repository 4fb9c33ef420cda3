"""The audit of a policy: its regret beside the papers' policies, on their problems and on traps."""

from __future__ import annotations

import dataclasses
import inspect
from collections.abc import Callable, Iterator
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from linbandit.core.policy import Policy
from linbandit.core.problem import Kind, Problem
from linbandit.engine.instances import Instances
from linbandit.engine.simulation import simulate
from linbandit.policies.forced_sampling import ForcedSampling
from linbandit.policies.oful import OFUL
from linbandit.policies.rarely_switching import RarelySwitchingOFUL
from linbandit.policies.ucb_delta import UCBDelta
from linbandit.probes.coverage import Coverage
from linbandit.support.plotting import curves, mean_band, panels
from linbandit.tools.analysis import summarise
from linbandit.tools.audit.cases import Case, cases
from linbandit.tools.audit.faults import explained
from linbandit.tools.audit.report import BROKEN, HOLDS, NOT_JUDGED, UNDECIDED, AuditReport
from linbandit.tools.audit.setting import Setting, allowed_failures

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# A policy that states no noise meets little: it may have been written for any larger scale.
DEFAULTS = {"delta": 0.05, "noise": 0.1, "ridge": 1.0, "norm_bound": 1.0}
HORIZON, REPLICATIONS, REFERENCE_REPLICATIONS = 50_000, 96, 16
LINEAR_GROWTH = 8.0  # over a decade, in which linear regret grows tenfold
NEGLIGIBLE = 1e-3  # regret a round, as a share of S
SLOW_EXPONENT = 0.8

GROWTH = (
    "Sublinear regret: with probability at least 1 − δ, a run's regret stops growing in proportion "
    f"to time. A run fails if its regret grows {LINEAR_GROWTH:g}-fold from round n/10 to n, and "
    f"exceeds {NEGLIGIBLE:g}·S·n. The test is undecided where OFUL too needs a longer horizon."
)
COVERAGE = "Coverage: with probability at least 1 − δ, θ* is in the confidence set in every round."
BOUND = (
    "Regret bound: with probability at least 1 − δ, regret after each t rounds is at most "
    "max(SL, ρ)·√(8(1 + C)·t·log_det) + 2SL. This is Theorems 3 and 4 of Abbasi-Yadkori et al. "
    "with the run's own radius ρ and log_det, and C = 0 for OFUL."
)


def audit_policy(
    policy: Policy, setting: Setting, *, horizon: int, replications: int, seed: int
) -> AuditReport:
    allowed = allowed_failures(replications, setting.delta)
    checkpoints = np.geomspace(horizon / 10_000, horizon, 33).round().clip(min=1)
    play = partial(simulate, horizon=horizon, seed=seed, checkpoints=checkpoints)
    checks, measures, tables, played = [], [], [], {}
    skipped: dict[str, list[str]] = {}
    for case in cases(setting, horizon):
        problem = Instances(case.environment, seed).problem
        with explained(f"{type(policy).__name__} cannot play {case.name!r}", source_file(policy)):
            subject = _in_units(policy, case)
            if reason := _misfit(subject, problem):
                skipped.setdefault(reason, []).append(case.name)
                continue
            runs = _runs("audited", subject, case, partial(play, replications=replications))
        beside = [
            _runs(name, other, case, partial(play, replications=REFERENCE_REPLICATIONS))
            for name, other in _references(policy, setting, case).items()
        ]
        everyone = pd.concat([runs, *beside])
        summary = summarise(everyone).set_index("policy")
        for guarantee, failures in _failures(subject, runs, case, setting, problem):
            verdict = BROKEN if failures > allowed else HOLDS
            if not _knows_units(policy, case):
                verdict = NOT_JUDGED
            elif verdict == BROKEN and guarantee == "sublinear regret":
                verdict = UNDECIDED if summary.exponent["OFUL"] > SLOW_EXPONENT else BROKEN
            checks.append((case.name, guarantee, replications, failures, allowed, verdict))
        tables.append(_curves(everyone, case))
        measures.append(_measures(summary, case, horizon))
        played[case.name] = case.description
    notes = [f"Skipped {', '.join(names)}: {reason}." for reason, names in skipped.items()]
    if not played:
        raise ValueError(" ".join(["the policy fits none of the audit's cases.", *notes]))
    columns = ["case", "guarantee", "runs", "failures", "allowed", "verdict"]
    table = pd.DataFrame(checks, columns=columns)
    return AuditReport(
        subject=f"the policy {policy!r}",
        setting=setting,
        guarantees=[GROWTH, COVERAGE, BOUND] if isinstance(policy, OFUL) else [GROWTH],
        checks=table,
        measures=pd.DataFrame(measures),
        notes=[*_explanations(table, horizon, seed), *notes],
        cases=played,
        curves=pd.concat(tables, ignore_index=True),
        draw=_draw,
    )


def source_file(policy: Policy | type[Policy]) -> str:
    return inspect.unwrap(policy.select).__code__.co_filename


def parameter_names(policy: Any) -> set[str]:
    return {field.name for field in dataclasses.fields(policy) if field.init}


def _in_units(policy: Any, case: Case) -> Policy:
    names = [n for n in parameter_names(policy) & set(case.factors) if getattr(policy, n)]
    changes = {name: getattr(policy, name) * case.factors[name] for name in names}
    return dataclasses.replace(policy, **changes) if changes else policy


def _knows_units(policy: Policy, case: Case) -> bool:
    """Whether its parameters can tell it all that the case rescales."""
    needed = set(case.factors) - {"action_bound"}
    if policy.plays == {Kind.ARMS}:
        needed.discard("norm_bound")
    has_constants = "noise" in needed and callable(getattr(policy, "radius", None))
    return needed <= parameter_names(policy) and not (isinstance(policy, OFUL) and has_constants)


def _misfit(policy: Policy, problem: Problem) -> str | None:
    if problem.kind not in policy.plays:
        return f"the policy does not play {problem.kind.value}"
    if getattr(policy, "per_arm", False) and problem.kind is Kind.BALL:
        return "a fit for each arm needs arms"
    bound = getattr(policy, "action_bound", None)
    if isinstance(bound, int | float) and (problem.action_bound or 0) > bound * (1 + 1e-9):
        return "the actions are longer than the policy's action_bound"
    return None


def _references(policy: Policy, setting: Setting, case: Case) -> dict[str, Policy]:
    radius = policy.radius if isinstance(policy, OFUL) else "determinant"
    references: dict[str, Policy] = {"OFUL": OFUL(radius=radius, **setting.parameters())}
    if case.environment.kind is Kind.ARMS:
        references["UCBDelta"] = UCBDelta(delta=setting.delta, noise=setting.noise)
    if case.environment.kind is Kind.CONTEXTS:
        references["ForcedSampling"] = ForcedSampling(q=0.1, h=setting.norm_bound)
    return {name: _in_units(reference, case) for name, reference in references.items()}


def _runs(name: str, policy: Policy, case: Case, play: Callable[..., pd.DataFrame]) -> pd.DataFrame:
    probe = Coverage() if isinstance(policy, OFUL) else None
    return play({name: policy}, case.environment, probe=probe)


def _failures(
    policy: Policy, runs: pd.DataFrame, case: Case, setting: Setting, problem: Problem
) -> Iterator[tuple[str, int]]:
    """Each guarantee, and the number of runs in which it fails."""
    paths = runs.pivot(index="t", columns="replication")
    regret, horizon = paths.regret, runs.t.max()
    norm_bound = setting.norm_bound * case.factors.get("norm_bound", 1)
    negligible = NEGLIGIBLE * setting.norm_bound * case.factors.get("noise", 1) * horizon
    early, last = regret.loc[: round(horizon / 10) + 1].iloc[-1], regret.iloc[-1]
    yield "sublinear regret", int(((last >= LINEAR_GROWTH * early) & (last > negligible)).sum())
    if isinstance(policy, OFUL):
        yield "coverage", int((paths.misses.iloc[-1] > 0).sum())
        growth = policy.growth if isinstance(policy, RarelySwitchingOFUL) else 0.0
        largest_mean = norm_bound * (problem.action_bound or 1.0)
        # The probe reads log_det before the round's update, so that round adds its own 2SL.
        potential = 8 * (1 + growth) * paths.log_det.mul(paths.index, axis="index")
        bound = paths.radius.cummax().clip(lower=largest_mean) * potential**0.5 + 2 * largest_mean
        yield "regret bound", int((regret > bound).any().sum())


def _curves(runs: pd.DataFrame, case: Case) -> pd.DataFrame:
    table = mean_band(runs, "regret", ["policy", "t"])
    if case.lower_bound:
        rounds = table.t.unique()
        bound = [case.lower_bound(n=t) for t in rounds]
        line = pd.DataFrame({"policy": "lower bound", "t": rounds, "regret": bound})
        table = pd.concat([table, line])
    table.insert(0, "case", case.name)
    return table


def _measures(summary: pd.DataFrame, case: Case, horizon: int) -> dict[str, object]:
    regrets = summary.regret.reindex(["OFUL", "UCBDelta", "ForcedSampling"])
    return {
        "case": case.name,
        **summary.loc["audited", ["regret", "standard_error", "exponent"]],
        **regrets,
        "lower bound": case.lower_bound(n=horizon) if case.lower_bound else np.nan,
    }


def _explanations(checks: pd.DataFrame, horizon: int, seed: int) -> Iterator[str]:
    yield (
        f"Regret is the mean at n = {horizon:,}, with seed {seed}. The exponent is its growth "
        "since n/10: 1 is linear, and 0.5 is √n. The papers' policies have the same setting and "
        f"{REFERENCE_REPLICATIONS} runs. They and the lower bounds are for comparison only."
    )
    if checks[checks.guarantee == "sublinear regret"].verdict.isin([BROKEN, UNDECIDED]).any():
        yield (
            "A policy that is still exploring at n looks linear too. If yours should settle later, "
            "raise --horizon."
        )
    if unjudged := list(checks.case[checks.verdict == NOT_JUDGED].unique()):
        yield (
            f"Not judged on {', '.join(unjudged)}: the policy's parameters cannot tell it the new "
            "units. That takes ridge for features or noise for rewards, and norm_bound."
        )


def _draw(table: pd.DataFrame) -> Figure:
    count = table.case.nunique()
    columns = min(count, 3)
    figure, _ = panels(columns, -(-count // columns), height=2.3)
    for axes in figure.axes[count:]:
        axes.remove()
    for axes, (name, lines) in zip(figure.axes, table.groupby("case", sort=False), strict=True):
        curves(axes, lines, x="t", y="regret", by="policy")
        axes.set(xscale="log", title=name, xlabel="round t", ylabel="mean regret (95% band)")
    return figure
