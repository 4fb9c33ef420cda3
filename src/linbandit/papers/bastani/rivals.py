"""OFUL and Thompson sampling as the authors' scripts have them, with a ridge fit for each arm."""

import numpy as np

import linbandit as lb
from linbandit.kit import Kind, Lane, Problem


class Rival(lb.Policy):
    """noise: σ. Unless it `is_known`, it serves only until the residuals give an estimate."""

    plays = frozenset({Kind.CONTEXTS})
    noise: float
    is_known: bool
    ridge: float = 1.0

    def start(self, problem: Problem) -> None:
        self.d = problem.dimension // problem.arms
        self.size = float(problem.dimension)  # Kd
        self.fits = [lb.Ridge(self.d, ridge=self.ridge) for _ in range(problem.arms)]
        self.scores = np.zeros(problem.arms)
        self.rounds = self.squared_residuals = 0.0

    def learn(self, x: Lane, arm: Lane, reward: Lane, weight: Lane, wait: float) -> None:
        """Fit the reward, and from round Kd + `wait` on estimate σ."""
        self.rounds += 1.0
        for i in range(len(self.scores)):
            if arm == i:
                self.fits[i].update(x, reward, weight)
                residual = reward - self.fits[i].predict(x)[0]
                self.squared_residuals += residual * residual
        if not self.is_known and self.rounds >= self.size + wait:
            self.noise = lb.sqrt(self.squared_residuals / (self.rounds - self.d))


class OFUL(Rival):
    """Its L and S are the largest ‖x‖ and ‖β̂‖ so far."""

    delta: float

    def start(self, problem: Problem) -> None:
        super().start(problem)
        self.squared_L = self.squared_S = 1.0

    def select(self, t: int, actions: Lane) -> Lane:
        growth = self.size * lb.log(1.0 + (t - 1) * self.squared_L / (self.ridge * self.size))
        radius = self.noise * lb.sqrt(growth - 2.0 * lb.log(self.delta))
        radius += lb.sqrt(self.ridge * self.squared_S)
        for i in range(len(self.scores)):
            mean, variance = self.fits[i].predict(actions[0][: self.d])
            self.scores[i] = mean + radius * lb.sqrt(variance)
        return self.random.argmax(self.scores)

    def update(self, actions: Lane, arm: Lane, reward: Lane) -> None:
        x = actions[0][: self.d]
        self.learn(x, arm, reward, 1.0, 1.0)
        squared_norm = 0.0
        for i in range(len(self.scores)):
            estimate = self.fits[i].estimate
            squared_norm += lb.dot(estimate, estimate)
        self.squared_L = max(self.squared_L, lb.dot(x, x))
        self.squared_S = max(self.squared_S, squared_norm)


class Thompson(Rival):
    """Draws from the posterior of the prior N(0, I/ridge), or with an `inflation`, prior-free.

    An observation keeps the weight 1/σ̂² that it had on arrival.
    """

    inflation: float = 0.0
    delta: float = 1.0

    def select(self, t: int, actions: Lane) -> Lane:
        scale = 1.0
        if self.inflation > 0.0:
            scale = self.inflation * self.noise * lb.sqrt(9.0 * self.size * lb.log(t / self.delta))
        for i in range(len(self.scores)):
            # Only xᵀβ̃ matters, and it is one normal number.
            mean, variance = self.fits[i].predict(actions[0][: self.d])
            self.scores[i] = mean + scale * lb.sqrt(variance) * self.random.normal()
        return self.random.argmax(self.scores)

    def update(self, actions: Lane, arm: Lane, reward: Lane) -> None:
        weight = 1.0 if self.inflation > 0.0 else 1.0 / (self.noise * self.noise)
        self.learn(actions[0][: self.d], arm, reward, weight, 2.0)
