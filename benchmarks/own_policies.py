"""LinUCB as two users would write it."""

import numpy as np

import linbandit as lb


class WithIf(lb.Policy):
    alpha: float = 1.0

    def start(self, problem):
        self.fit = lb.Ridge(problem.dimension)

    def select(self, t, actions):
        best, best_score = 0, -np.inf
        for a in range(len(actions)):
            mean, variance = self.fit.predict(actions[a])
            score = mean + self.alpha * lb.sqrt(variance)
            if score > best_score:
                best, best_score = a, score
        return best

    def update(self, actions, arm, reward):
        self.fit.update(actions[arm], reward)


class WholeArray(lb.Policy):
    alpha: float = 1.0

    def start(self, problem):
        self.inverse = np.eye(problem.dimension)
        self.b = np.zeros(problem.dimension)

    def select(self, t, actions):
        gains = actions @ self.inverse
        return np.argmax(gains @ self.b + self.alpha * np.sqrt(np.sum(gains * actions, axis=1)))

    def update(self, actions, arm, reward):
        x = actions[arm]
        gain = self.inverse @ x
        self.inverse -= np.outer(gain, gain) / (1.0 + x @ gain)
        self.b += reward * x
