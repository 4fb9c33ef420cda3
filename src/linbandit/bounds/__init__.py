"""Every bound that the two papers print, as a function."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach(__name__, submodules=["aps", "gz"])
