"""What the subject of an audit is held to, and how a broken promise is told from bad luck."""

import numbers
from collections.abc import Mapping
from dataclasses import dataclass

from linbandit.support import validation

FALSE_ALARMS = 1e-6  # the most often that one test rejects a sound subject
SYMBOLS = {"delta": "δ", "noise": "R", "ridge": "λ", "norm_bound": "S"}


@dataclass(frozen=True, kw_only=True)
class Setting:
    delta: float
    noise: float
    ridge: float
    norm_bound: float
    sources: Mapping[str, str]

    def parameters(self) -> dict[str, float]:
        return {name: getattr(self, name) for name in SYMBOLS}

    def __str__(self) -> str:
        return ", ".join(
            f"{name} {SYMBOLS[name]} = {value:g} ({self.sources[name]})"
            for name, value in self.parameters().items()
        )


def setting_for(
    given: Mapping[str, float], stated: Mapping[str, float], defaults: Mapping[str, float]
) -> Setting:
    layers = {"default": defaults, "the policy's": stated, "given": given}
    values = {**defaults, **stated, **given}
    return Setting(
        delta=validation.probability("delta", values["delta"]),
        noise=validation.within("noise", values["noise"], 0),
        ridge=validation.positive("ridge", values["ridge"]),
        norm_bound=validation.positive("norm_bound", values["norm_bound"]),
        sources={name: source for source, layer in layers.items() for name in layer},
    )


def stated_by(policy: object) -> dict[str, float]:
    values = {name: getattr(policy, name, None) for name in SYMBOLS}
    return {name: float(value) for name, value in values.items() if isinstance(value, numbers.Real)}


def allowed_failures(runs: int, delta: float) -> int:
    """The exact binomial test: more than this, among `runs`, rejects a failure rate of δ."""
    from scipy import stats

    allowed = int(stats.binom.isf(FALSE_ALARMS, runs, delta))
    if allowed >= runs:
        raise ValueError(f"{runs} runs cannot reject delta={delta:g}: ask for more replications")
    return allowed
