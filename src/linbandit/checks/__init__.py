"""All that a paper needs to declare its claims. Nothing here knows of bandits.

The public names are those of `__init__.pyi`; docs/papers.md shows them at work.

>>> lb.checks.Evidence(holds=3.2 < 4, measured=3.2).holds
True
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
