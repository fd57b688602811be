"""Shares as percentages that agree with the rule that they are quoted for."""

from collections.abc import Callable


def percentages(rule: Callable[..., bool], *shares: float) -> list[str]:
    """With the fewest decimals at which a reader who applies the rule comes to the same verdict.

    >>> percentages(lambda first, second: first >= 2 * second, 0.596, 0.301)
    ['59.6%', '30.1%']
    """
    places = next((n for n in range(2, 8) if rule(*(round(one, n) for one in shares)) == rule(*shares)), 8)
    return [f"{share:.{places - 2}%}" for share in shares]
