"""Numbers and names as pages and commands show them."""

MISSING = "\N{EN DASH}"


def percent(value: float | None) -> str:
    """Nearly all is not rounded to all, nor nearly none to none."""
    if value is None:
        return MISSING
    if 0 < value < 0.01 or 0.99 < value < 1:
        return f"{min(max(value, 0.001), 0.999):.1%}"
    return f"{value:.0%}"


def interval(ends: tuple[float, float] | None) -> str:
    return MISSING if ends is None else f"{percent(ends[0])[:-1]} to {percent(ends[1])}"


def probability(value: float) -> str:
    """Rounding must not claim certainty."""
    return ">99%" if value >= 0.995 else "<1%" if value < 0.005 else f"{value:.0%}"


def number(value: float | None) -> str:
    if value is None:
        return MISSING
    if isinstance(value, int) or not value or abs(value) >= 100:
        return f"{value:,.0f}"
    return f"{value:.1e}" if 0 < abs(value) < 0.001 else f"{value:#.3g}".removesuffix(".")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
