"""coba and MABWiser on the nearest workloads that they have. Their regrets are not comparable.

W1 is played by each library's UCB, W2 by its LinUCB with a fixed α, and W3 by LinUCB with a
parameter for each arm. MABWiser has no parameter that arms share, and neither has the unit ball.
"""

import numpy as np

from benchmarks.workloads import ACTION_MEANS, ACTIONS, MEANS, NOISE, RESPONSE_NOISE, SLOPES


def _round(name, rng):
    """The context, each arm's mean, and the noise."""
    if name != "W3":
        return None, MEANS if name == "W1" else ACTION_MEANS, NOISE * rng.standard_normal()
    z = np.r_[1, rng.uniform(-1, 1, len(SLOPES) - 1)]
    return z.tolist(), np.array([0, SLOPES @ z]), RESPONSE_NOISE * rng.standard_normal()


def coba_player(name):
    import coba

    rows = {"W1": np.eye(len(MEANS)), "W2": ACTIONS, "W3": np.eye(2)}[name]
    actions = list(range(len(rows))) if name == "W1" else list(map(tuple, rows.tolist()))
    features = ["a"] if name == "W2" else ["ax"]

    def play(horizon):
        learner = coba.BanditUCBLearner() if name == "W1" else coba.LinUCBLearner(features=features)
        rng, regret = np.random.default_rng(0), 0.0
        for _ in range(horizon):
            context, means, noise = _round(name, rng)
            action, probability = learner.predict(context, actions)
            mean = means[actions.index(action)]
            learner.learn(context, action, mean + noise, probability)
            regret += means.max() - mean
        return regret

    return lambda horizon, replications: np.array([play(horizon) for _ in range(replications)])


def mabwiser_player(name):
    from mabwiser.mab import MAB, LearningPolicy

    arms = list(range(len(MEANS) if name == "W1" else 2))
    policy = LearningPolicy.UCB1() if name == "W1" else LearningPolicy.LinUCB()

    def play(horizon):
        bandit, rng, regret = MAB(arms, policy), np.random.default_rng(0), 0.0
        for t in range(horizon):
            context, means, noise = _round(name, rng)
            contexts = context and [context]
            arm = t if t < len(arms) else bandit.predict(contexts)
            bandit.partial_fit([arm], [means[arm] + noise], contexts)
            regret += means.max() - means[arm]
        return regret

    return lambda horizon, replications: np.array([play(horizon) for _ in range(replications)])
