"""The games that the tests share. Each of `COMPILED` costs a kernel; all others are interpreted."""

import numpy as np

import linbandit as lb

# No two settings are equal and none is 1, so a swapped or dropped factor shows.
SETTINGS = {"noise": 0.3, "delta": 0.07, "ridge": 0.6, "norm_bound": 1.3}
THETA = [0.5, -0.4, 0.7]
ROWS = np.random.default_rng(0).normal(size=(9, 3))
BETAS = np.array([[0.2, 0.9, -0.5], [0.0, -0.6, 0.4], [0.1, 0.3, 1.1]])

ENVIRONMENTS = {
    "arms": lb.GaussianArms(means=[0.3, 0.5, -0.1, 0.45], noise=0.3),
    "fixed": lb.FixedActions(actions=ROWS[:6], theta=THETA, noise=0.3),
    "random": lb.RandomActions(arms=4, theta=lambda rng: rng.normal(size=3), noise=0.3),
    "scripted": lb.ScriptedActions(
        sets=[ROWS[:4], ROWS[4:6], ROWS[6:]], order=[0, 2, 1, 2, 0], theta=THETA, noise=0.3
    ),
    "sleeping": lb.SleepingArms(means=[0.3, 0.5, -0.1, 0.45], awake=0.6, noise=0.3),
    "covariates": lb.LinearResponse(betas=BETAS[:2], noise=0.3),
    "ball": lb.UnitBall(theta=THETA, noise=0.3),
}

RADII = ["determinant", "worst-case", "dani", "rusmevichientong-tsitsiklis", "mixture"]
WIDTHS = ["self-normalised", "hoeffding", "peeling"]
POLICIES = {
    **{name: lb.OFUL(radius=name, **SETTINGS) for name in RADII},
    "rarely": lb.RarelySwitchingOFUL(growth=0.7, **SETTINGS),
    "rarely-printed": lb.RarelySwitchingOFUL(growth=0.7, printed=True, **SETTINGS),
    "linucb": lb.LinUCB(alpha=0.8, ridge=0.6),
    "per-arm": lb.LinUCB(alpha=0.8, ridge=0.6, per_arm=True),
    "greedy": lb.Greedy(ridge=0.6),
    **{name: lb.UCBDelta(delta=0.07, noise=0.3, width=name) for name in WIDTHS},
    "ucb1": lb.UCB1(),
    "forced": lb.ForcedSampling(q=0.3, h=0.8),
    "epsilon": lb.EpsilonGreedy(epsilon=0.3, ridge=0.6),
    "thompson": lb.ThompsonSampling(scale=0.7, ridge=0.6),
    "uniform": lb.Uniform(),
}
RANDOMISED = {"epsilon", "thompson", "uniform"}

# Between them: every class of policy, environment, model and plan.
COMPILED = [
    ("determinant", "fixed"),
    ("determinant", "ball"),
    ("worst-case", "covariates"),
    ("rarely", "ball"),
    ("rarely", "random"),
    ("rarely-printed", "sleeping"),
    ("per-arm", "scripted"),
    ("self-normalised", "arms"),
    ("peeling", "arms"),
    ("ucb1", "arms"),
    ("forced", "covariates"),
    ("epsilon", "random"),
    ("thompson", "fixed"),
    ("uniform", "arms"),
]
