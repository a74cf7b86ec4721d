"""The templates of the report and of the attention maps. They escape every value, so users' text stays text."""

from jinja2 import Environment, PackageLoader, StrictUndefined


def percent(value: float) -> str:
    return f"{100 * value:.1f}"


def points(value: float) -> str:
    """A difference between two scores, in percentage points."""
    return f"{100 * value:+.1f}".replace("-", "−") if value else "0.0"


def p_value(value: float) -> str:
    return "< 0.001" if value < 0.001 else f"{value:.3f}"


TEMPLATES = Environment(
    loader=PackageLoader("hf_compslu.evaluation"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
TEMPLATES.filters |= {"percent": percent, "points": points, "p_value": p_value, "thousands": "{:,}".format}
