"""Numbers and names as pages show them."""

MISSING = "\N{EN DASH}"


def percent(value: float | None) -> str:
    return MISSING if value is None else f"{value:.0%}"


def interval(ends: tuple[float, float] | None) -> str:
    return MISSING if ends is None else f"{ends[0] * 100:.0f} to {ends[1]:.0%}"


def probability(value: float) -> str:
    """Rounding must not claim certainty."""
    return ">99%" if value >= 0.995 else "<1%" if value < 0.005 else f"{value:.0%}"


def number(value: float | None) -> str:
    if value is None:
        return MISSING
    if isinstance(value, int) or abs(value) >= 100:
        return f"{value:,.0f}"
    return f"{value:.1e}" if 0 < abs(value) < 0.001 else f"{value:#.3g}".removesuffix(".")


def counted(count: int, noun: str, plural: str | None = None) -> str:
    return f"{count:,} {noun if count == 1 else plural or f'{noun}s'}"
