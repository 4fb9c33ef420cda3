"""A control made of several impostors."""

from collections.abc import Mapping

from linbandit.checks import Evidence


def any_accepted(impostors: Mapping[str, Evidence]) -> Evidence:
    """It holds if any of them does, so it counts as rejected only when each one is."""
    return Evidence(
        holds=any(each.holds for each in impostors.values()),
        measured=sum(bool(each.holds) for each in impostors.values()),
        detail=" ".join(
            f"{name} is {'accepted' if each.holds else 'rejected'}. {each.detail}"
            for name, each in impostors.items()
        ),
    )
