"""What only the authors of policies, environments and probes need."""

from linbandit.jit import Lane

__all__ = ["Lane"]
