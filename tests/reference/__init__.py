"""Slow, plain implementations written from the papers alone: the oracle for the fast kernels.

Every policy has two methods:

- `scores(t, actions)` scores each row of the K x d array `actions` in round t (from 1). The
  maximisers are exactly the rows the algorithm may play. Call it once a round: it may change state.
- `update(actions, arm, reward)` records that row `arm` was played and paid `reward`.
"""
