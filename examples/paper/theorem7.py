"""A bound: a criterion of our own, applied to the statement and then to a control."""

import linbandit as lb
from linbandit.checks import Claim, Evidence, Figure, brief, curves, experiment, mean_band, panels


@experiment(replications=64, chosen={"means": (0.0, 1.0), "delta": 0.01, "horizon": 10_000})
def two_arms(shard):
    means, delta = shard.settings["means"], shard.settings["delta"]
    runs = lb.simulate(
        {"UCB(δ)": lb.UCBDelta(delta=delta), "uniform": lb.Uniform()},
        lb.GaussianArms(means=means, noise=1.0),
        horizon=shard.settings["horizon"],
        **shard.arguments,
    )
    # A check sees only tables, so what it needs of the settings goes in a column.
    return runs.assign(bound=lb.bounds.aps.theorem7(means=means, delta=delta), delta=delta)


def stays_below(runs):
    last = runs[runs.t == runs.t.max()]
    bound, delta = last.bound.iloc[0], last.delta.iloc[0]
    regret = last.regret.quantile(1 - delta)
    return Evidence(
        holds=regret <= bound,
        measured=regret,
        slack=bound / regret,
        detail=f"It is {brief(regret)}, and the bound is {brief(bound)}.",
    )


def check(runs):
    return stays_below(runs[runs.policy == "UCB(δ)"]), stays_below(runs[runs.policy == "uniform"])


def draw(table):
    figure, axes = panels()
    curves(axes, table, x="t", y="regret", by="policy")
    axes.set(xlabel="round", xscale="log", yscale="log")
    return figure


CLAIMS = [
    Claim(
        id="example-theorem7",
        section="Theorem 7",
        statement="With probability 1 − δ, regret stays below a bound that is free of the horizon.",
        quantity="The 1 − δ quantile of the last regret.",
        criterion="It is at most the bound.",
        control="Uniform play.",
        check=check,
        experiments=[two_arms],
        figures=[
            Figure(
                name="example-theorem7",
                caption="Mean regret on two arms, with 95% bands.",
                experiments=[two_arms],
                numbers=lambda runs: mean_band(runs, "regret", ["policy", "t"]),
                draw=draw,
            )
        ],
    )
]
