"""How scores are written, in a terminal and in the report."""


def percent(value: float) -> str:
    return f"{100 * value:.1f}"


def points(value: float) -> str:
    """A difference between two scores, in percentage points."""
    return f"{100 * value:+.1f}".replace("-", "−") if value else "0.0"


def p_value(value: float) -> str:
    return "< 0.001" if value < 0.001 else f"{value:.3f}"
