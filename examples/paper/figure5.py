"""Published values: one experiment, one reading of it, and a claim for each curve."""

from pathlib import Path

import linbandit as lb
from linbandit.checks import Published, Reading, Verdict, experiment, published_figure

VALUES = Published(
    Path(__file__).with_name("published.csv"),
    source="Five points of each curve, read from the vector drawing on page 8 of the authors' PDF.",
)


@experiment(
    replications=400,
    seconds=1,
    printed={"noise": 0.1, "delta": 1e-4},
    inferred={"horizon": 9500},
    fitted={"means": (1, 0.949, 0.898, 0.815, 0.715, 0.6, 0.474, 0.338, 0.193, 0.04)},
)
def regrets(shard):
    settings = shard.settings
    policies = {
        "new bound": lb.UCBDelta(delta=settings["delta"]),
        "old bound": lb.UCBDelta(delta=settings["delta"], width="hoeffding"),
    }
    return lb.simulate(
        policies,
        lb.GaussianArms(means=settings["means"], noise=settings["noise"]),
        horizon=settings["horizon"],
        checkpoints=range(500, settings["horizon"], 500),
        **shard.arguments,
    )


READING = Reading(
    name="fitted means",
    published=VALUES,
    figure="5",
    experiments=[regrets],
    measure=lambda runs: runs.rename(columns={"policy": "series", "t": "x", "regret": "value"}),
    runs=10,
    quantity="mean regret",
    axis="t",
    grid=0.17,
    fitted_to=["new bound"],
)
FIGURE = published_figure(
    name="example-figure5", caption="Figure 5: the authors' points and ours.", readings=[READING]
)
CLAIMS = [
    READING.only(series).claim(
        id=f"example-figure5-{series.split()[0]}",
        section="Figure 5",
        statement=f"With the {series}, UCB(δ) has the plotted regret.",
        against=other,
        control=f"Our curve for the {other}.",
        inferred="The widths are not scaled by the noise.",
        figures=[FIGURE],
        expected=verdict,
    )
    for series, other, verdict in [
        ("new bound", "old bound", Verdict.REPRODUCED),
        ("old bound", "new bound", Verdict.CLOSE),
    ]
]
