"""Goldenshluger and Zeevi (2013), A Linear Response Bandit Problem.

Arms count from 0, and d is the dimension of the covariate x. Row i of `actions` holds z = (1, x)
in block i and zeros elsewhere. The paper has two arms; with K, the 2s of (3) and (5) become K.
"""

from itertools import count
from math import ceil, exp, floor, log

import numpy as np


def forced_arm(t, q, d, startup=None, arms=2):
    """The arm forced in round t by (3)-(5), or None. `startup` replaces ν₀ and leaves ν alone."""
    nu = 1 + ceil(max(log(arms / (exp(q) - 1)), 0) / q)  # (3)
    nu_0 = max(nu, d + 1) if startup is None else startup  # (4)
    if t <= arms * nu_0:
        return (t - 1) % arms
    for s in count(nu + 1):
        tau = floor(exp(q * s))
        if t < tau:
            return None
        if t < tau + arms:
            return t - tau


class ForcedSampling:
    """Algorithm 1. With h = 0 it is the policy of section 6 that uses forced samples alone."""

    def __init__(self, arms, q, h, d, startup=None):
        self.arms, self.q, self.h, self.d, self.startup = arms, q, h, d, startup
        self.forced = None
        self.forced_samples = [[] for _ in range(arms)]  # (5)
        self.all_samples = [[] for _ in range(arms)]  # (8)

    def covariate(self, actions, arm):
        return np.array(np.split(actions[arm], self.arms)[arm])

    def predictions(self, samples, actions):
        """Each arm's prediction by (7), taking the minimum-norm solution when it is not unique."""
        result = np.zeros(self.arms)
        for arm, pairs in enumerate(samples):
            if pairs:
                Z, y = zip(*pairs, strict=True)
                beta = np.linalg.lstsq(np.array(Z), np.array(y), rcond=None)[0]
                result[arm] = beta @ self.covariate(actions, arm)
        return result

    def scores(self, t, actions):
        self.forced = forced_arm(t, self.q, self.d, self.startup, self.arms)
        if self.forced is not None:
            return np.eye(self.arms)[self.forced]
        rough = self.predictions(self.forced_samples, actions)
        close = rough.max() - rough <= self.h / 2
        return np.where(close, self.predictions(self.all_samples, actions), -np.inf)

    def update(self, actions, arm, reward):
        pair = self.covariate(actions, arm), reward
        self.all_samples[arm].append(pair)
        if arm == self.forced:
            self.forced_samples[arm].append(pair)
