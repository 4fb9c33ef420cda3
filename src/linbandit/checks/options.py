"""The workflow's config, from what people type to the values that experiments see."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any

from linbandit.checks.claim import Experiment


@dataclass(frozen=True, kw_only=True)
class Options:
    """All of the config that bears on results. The workflow's config.yaml explains each."""

    seed: int = 0
    scale: float = 1.0
    quick: bool = False
    shard_seconds: float = 30.0
    only: Sequence[str] = ()
    settings: Mapping[str, Any] = field(default_factory=dict)

    @classmethod
    def parse(cls, config: Mapping[str, Any], experiments: Sequence[Experiment]) -> Options:
        names = sorted({name for each in experiments for name in each.settings})
        settings = {}
        for name, value in sorted(config["settings"].items()):
            if name not in names:
                raise ValueError(f"there is no setting {name!r}; there are: {', '.join(names)}")
            for each in experiments:  # each reads it in its own type, and may refuse it
                if name in each.settings:
                    settings[name] = _typed(f"setting {name!r}", value, each.settings[name])
        values = {
            name: _typed(name, config[name], getattr(cls, name))
            for name in ("seed", "scale", "quick", "shard_seconds")
        }
        for name in ("scale", "shard_seconds"):
            if not 0 < values[name] < float("inf"):
                raise ValueError(f"{name} must be positive, not {config[name]!r}")
        return cls(**values, only=_typed("only", config["only"] or [], ("",)), settings=settings)

    def settings_for(self, experiment: Experiment) -> dict[str, Any]:
        defaults = {**experiment.settings, **(experiment.quick if self.quick else {})}
        return {
            name: _typed(name, self.settings[name], value) if name in self.settings else value
            for name, value in defaults.items()
        }


def _typed(name: str, value: Any, like: Any) -> Any:
    """`value` in the type of `like`: YAML reads 1e-6 as text, and `--config` all nested values."""
    if isinstance(like, list | tuple):
        items = value if isinstance(value, list | tuple) else str(value).split(",")
        return type(like)(_typed(name, item, like[0] if like else "") for item in items)
    if not isinstance(like, str | int | float):
        raise ValueError(f"{name} is a {type(like).__name__}, which the config cannot override")
    text = str(value).strip()
    try:
        if isinstance(like, bool):
            return {"true": True, "yes": True, "false": False, "no": False}[text.lower()]
        if isinstance(like, int):
            return int(Fraction(text)) if float(text).is_integer() else int(text)
        return float(text) if isinstance(like, float) else text
    except (KeyError, ValueError):
        kind = {bool: "true or false", int: "whole numbers"}.get(type(like), "numbers")
        raise ValueError(f"{name} takes {kind}, not {value!r}") from None
