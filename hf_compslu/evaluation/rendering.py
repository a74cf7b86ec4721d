"""The templates of the report and of the attention maps. They escape every value, so users' text stays text."""

from jinja2 import Environment, PackageLoader, StrictUndefined

from hf_compslu.evaluation.figures import p_value, percent, points

TEMPLATES = Environment(
    loader=PackageLoader("hf_compslu.evaluation"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
TEMPLATES.filters |= {"percent": percent, "points": points, "p_value": p_value, "thousands": "{:,}".format}
