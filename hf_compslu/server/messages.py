"""The bodies of requests and answers, as they are checked and as OpenAPI shows them."""

from datetime import datetime
from typing import Annotated, Any, Self, get_args, get_origin, get_type_hints, is_typeddict

from pydantic import BaseModel, ConfigDict, Field, create_model, model_validator

from hf_compslu.core.utterance import MAX_TEXT_LENGTH

MAX_BODY_BYTES = 1024 * 1024
MAX_TEXTS = 256

Text = Annotated[str, Field(max_length=MAX_TEXT_LENGTH)]


class ParseRequest(BaseModel):
    """Give `text` for one parse, or `texts` for a list of them."""

    # A misspelt option is refused, since ignoring it would give a wrong answer.
    model_config = ConfigDict(extra="forbid", strict=True, json_schema_extra={"examples": [{"text": "fly to Oslo"}]})

    text: Text | None = None
    texts: list[Text] | None = Field(None, max_length=MAX_TEXTS, fail_fast=True)
    intent: str | None = Field(None, description="The intent, where it is already known.")
    intents: list[str] | None = Field(None, description="The intents to choose from.", fail_fast=True)
    expect: str | None = Field(None, description="The slot that the user was just asked for.")
    now: datetime | None = Field(None, description="The time from which dates are counted, in ISO 8601.")
    timezone: str | None = Field(None, description="The user's time zone, such as Europe/Oslo.")

    @model_validator(mode="after")
    def _one_text_or_many(self) -> Self:
        if (self.text is None) == (self.texts is None):
            raise ValueError('give either "text" or "texts"')
        return self

    def options(self) -> dict[str, Any]:
        return self.model_dump(exclude={"text", "texts"}, exclude_none=True)


class RasaRequest(BaseModel):
    """Other keys, such as `message_id`, are accepted and not used."""

    text: Text
    token: str | None = Field(None, description="Where Rasa's `nlu` endpoint sends its token.")


class Failure(BaseModel):
    """Every error has the shape of Rasa's."""

    version: str
    status: str = "failure"
    reason: str
    message: str
    details: dict[str, Any] = {}
    help: str | None = None
    code: int


def documented(kind: Any) -> Any:
    """A `TypedDict` as a pydantic model: before Python 3.12, pydantic cannot describe those of `typing`."""
    if get_origin(kind) is list:
        return list[documented(get_args(kind)[0])]  # type: ignore[misc]
    if is_typeddict(kind):
        fields: dict[str, Any] = {name: documented(hint) for name, hint in get_type_hints(kind).items()}
        return create_model(kind.__name__, **fields)
    return kind
