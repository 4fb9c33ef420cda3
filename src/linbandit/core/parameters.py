"""Parameters of policies, environments and probes, and what a subclass has overridden."""

import copy
import dataclasses
import functools
import inspect
import re
import warnings
from collections.abc import Callable
from typing import Any, dataclass_transform

from linbandit.core.slips import idle_assignments, misspelt_steps
from linbandit.jit import Component

_NUMERIC = re.compile(r"(float|int|bool|None)( \| (float|int|bool|None))*")


@dataclass_transform(kw_only_default=True, eq_default=False, field_specifiers=(dataclasses.field,))
class Configured(Component):
    """Annotated class attributes are keyword-only parameters, as in a dataclass."""

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        _adopt_defaults(cls)
        dataclasses.dataclass(kw_only=True, eq=False)(cls)
        cls.__init__ = _checking(cls.__init__)  # type: ignore[method-assign]

    def __post_init__(self) -> None:
        """Check the parameters."""


def definer(cls: type, name: str) -> type:
    """The class in whose body `cls` finds the name."""
    return next((base for base in cls.__mro__ if name in vars(base)), object)


def overrides(cls: type, name: str, *, since: str) -> bool:
    """Whether `name` is defined further down than `since`, which so was written for another one."""
    order = cls.__mro__
    return order.index(definer(cls, name)) < order.index(definer(cls, since))


def _adopt_defaults(cls: type) -> None:
    """Make `alpha = 50.0` in a subclass the new default. Unannotated, a dataclass ignores it."""
    annotations = inspect.get_annotations(cls)
    for field in dataclasses.fields(cls) if dataclasses.is_dataclass(cls) else ():
        owner = definer(cls, field.name)
        is_plain = owner is cls or not dataclasses.is_dataclass(owner)  # the class, or a mixin
        if field.name in annotations or owner is object or not is_plain:
            continue
        value, adopted = getattr(cls, field.name), copy.copy(field)
        if type(value).__hash__ is None:  # a dataclass refuses a list or an array as a default
            adopted.default = dataclasses.MISSING
            adopted.default_factory = functools.partial(copy.copy, value)
        else:
            adopted.default, adopted.default_factory = value, dataclasses.MISSING
        setattr(cls, field.name, adopted)
        annotations[field.name] = field.type
    cls.__annotations__ = annotations


def _checking(initialise: Callable[..., None]) -> Callable[..., None]:
    """Check after `__post_init__`, which a subclass may replace, and which may convert text."""

    @functools.wraps(initialise)
    def checked(self: Any, *arguments: Any, **parameters: Any) -> None:
        initialise(self, *arguments, **parameters)
        for field in dataclasses.fields(self):
            value = vars(self).get(field.name)
            wanted = field.type.__name__ if isinstance(field.type, type) else str(field.type)
            if isinstance(value, str | bytes) and _NUMERIC.fullmatch(wanted):
                raise TypeError(f"{field.name} must be of type {wanted}, not the text {value!r}")
        own: type = type(self)
        base = next(each for each in own.__mro__ if Configured in each.__bases__)
        for message in misspelt_steps(own, base) + idle_assignments(own, base):
            warnings.warn(message, RuntimeWarning, stacklevel=2)

    return checked
