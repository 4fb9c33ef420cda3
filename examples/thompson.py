"""Linear Thompson sampling, after Agrawal and Goyal (2013).

python examples/thompson.py
"""

import numpy as np

import linbandit as lb


class Thompson(lb.Policy):
    """Play the action that is best for one draw from the posterior."""

    noise: float = 0.1
    ridge: float = 1.0

    def start(self, problem):
        self.fit = lb.Ridge(problem.dimension, ridge=self.ridge)
        self.scores = np.zeros(problem.arms)

    def select(self, t, actions):
        theta = self.fit.draw(self.random, self.noise)
        for a in range(len(actions)):
            self.scores[a] = lb.dot(theta, actions[a])
        return self.random.argmax(self.scores[: len(actions)])

    def update(self, actions, arm, reward):
        self.fit.update(actions[arm], reward)


if __name__ == "__main__":
    problem = lb.RandomActions(arms=10, theta=[0.6, 0.8], noise=0.1)
    rivals = {"Thompson": Thompson(), "OFUL": lb.OFUL(noise=0.1, delta=0.01)}
    print(lb.summarise(lb.simulate(rivals, problem, horizon=2000, replications=32)))
