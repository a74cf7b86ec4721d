"""Bounds on scores, for a CI job."""

from collections.abc import Mapping
from typing import Any, NamedTuple, Self

from hf_compslu.core.errors import CompSLUError
from hf_compslu.evaluation.metrics import LOWER_IS_BETTER, TITLES


class Threshold(NamedTuple):
    """The worst acceptable value of a score."""

    metric: str
    bound: float

    @classmethod
    def parse(cls, text: str, *, ceiling: bool = False) -> Self:
        """Read `slot_f1=0.9` or `slot_f1=90%`. Only a score that should be low takes a ceiling."""
        metric, _, number = (part.strip() for part in text.partition("="))
        if metric not in TITLES:
            raise CompSLUError(f"{text!r} names no score; write SCORE=VALUE with one of {', '.join(TITLES)}")
        if ceiling != (metric in LOWER_IS_BETTER):
            better, flag = ("higher", "--fail-under") if ceiling else ("lower", "--fail-over")
            raise CompSLUError(f"a {better} {metric} is better; bound it with {flag}")
        try:
            bound = float(f"{number[:-1]}e-2" if number.endswith("%") else number)
        except ValueError:
            bound = -1
        if not 0 <= bound <= 1:
            raise CompSLUError(f"{text!r} needs a value from 0 to 1, or a percentage: {metric}=0.9 or {metric}=90%")
        return cls(metric, bound)

    def failure(self, scores: Mapping[str, Any]) -> str | None:
        """Why the scores fall short, if they do. A score that this data doesn't have never passes."""
        if self.metric not in scores:
            return f"{self.metric} has no meaning for this model and data, so it cannot meet {self.bound:g}"
        value = scores[self.metric]
        if self.metric in LOWER_IS_BETTER:
            return f"{self.metric} is {value:g}, over {self.bound:g}" if value > self.bound else None
        return f"{self.metric} is {value:g}, under {self.bound:g}" if value < self.bound else None
