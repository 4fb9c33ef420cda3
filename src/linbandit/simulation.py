"""The import path of `simulate` that release 1.0 documents."""

from linbandit.engine.simulation import simulate

__all__ = ["simulate"]
