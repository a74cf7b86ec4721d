"""YAML and JSON as dicts, lists and strings that know their line."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

import yaml

from hf_compslu.core.errors import CompSLUError, Location
from hf_compslu.formats.files import check_characters

MAX_DEPTH = 50
# What a file's aliases may repeat in all, counting each character and each node as one.
MAX_ALIASED_SIZE = 5_000_000

_TOO_DEEP = f"the nesting is deeper than the limit of {MAX_DEPTH} levels"
_JSON_STRING = re.compile(r'"[^"\\\n]*+(?:\\.[^"\\\n]*+)*+"?')
_NOT_JSON_LAYOUT = re.compile(r"[^{}\[\]\n]+")
_YAML_HINTS = {
    "\t": "; YAML is indented with spaces, not tabs",
    "\xa0": "; the line has a no-break space",
    "- [": "; put text that starts with [ in quotes",
    "```": "; remove the Markdown fence",
}
_YAML_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)


class Scalar(str):
    """A YAML scalar, as typed: `no` and `007` stay text. `line` is where the text starts, `style` is YAML's mark."""

    line: int
    style: str | None


class Object(dict[str, Any]):
    __slots__ = ("line",)
    line: int


def locate(node: Any, parent: Location) -> Location:
    """The place of a node, or else that of its parent."""
    return Location(parent.path, node.line) if isinstance(node, Scalar | Object) else parent


def as_list(node: Any, what: str, location: Location) -> list[Any]:
    if node is None or node == "":
        return []
    if not isinstance(node, list):
        raise CompSLUError(f"{what} must be a list, not {node!r:.60}", locate(node, location))
    return node


def as_mapping(node: Any, what: str, location: Location) -> dict[str, Any]:
    if node is None or node == "":
        return {}
    if not isinstance(node, dict):
        raise CompSLUError(f"{what} must be a mapping of keys to values, not {node!r:.60}", locate(node, location))
    return node


def as_text(node: Any, what: str, location: Location) -> str:
    if type(node) is str:
        check_characters(node, location)
        return node
    if node is None or node != node:  # pandas writes NaN for a missing value.
        raise CompSLUError(f"{what} is missing", location)
    if isinstance(node, bool) or not isinstance(node, str | int | float):
        raise CompSLUError(f"{what} must be text, not {node!r:.60}", locate(node, location))
    return str(node)


def as_name(node: Any, what: str, location: Location) -> str:
    name = as_text(node, what, location).strip()
    if not name:
        raise CompSLUError(f"{what} is empty", location)
    return name


def load_yaml(text: str, path: str) -> list[Any]:
    """The documents of a YAML file that aren't empty."""
    builder = _YamlBuilder(path)
    try:
        events = yaml.parse(text, _YAML_LOADER)
        documents = [builder.build(next(events), events)[0] for e in events if isinstance(e, yaml.DocumentStartEvent)]
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else None
        context = f" {error.context} from line {error.context_mark.line + 1}" if error.context_mark else ""
        typed = text.split("\n")[(line or 1) - 1 :][:1]
        context += "".join(hint for mark, hint in _YAML_HINTS.items() if typed and mark in typed[0])
        raise CompSLUError(f"invalid YAML: {error.problem}{context}", Location(path, line)) from None
    except yaml.reader.ReaderError as error:
        line = text.count("\n", 0, max(text.find(chr(error.character)), 0)) + 1
        raise CompSLUError(f"invalid YAML: it can't hold U+{error.character:04X}", Location(path, line)) from None
    return [document for document in documents if document != ""]


class _YamlBuilder:
    """Builds nodes from the parser's events, which is where depth and aliases can be stopped in time."""

    def __init__(self, path: str) -> None:
        self.path = path
        self.anchors: dict[str, tuple[Any, int]] = {}
        self.aliased_size = 0

    def build(self, event: Any, events: Iterator[Any], depth: int = 0) -> tuple[Any, int]:
        """The node that starts with this event, and its size with the aliases written out."""
        line = event.start_mark.line + 1
        node: Any
        if isinstance(event, yaml.ScalarEvent):
            node, size = Scalar(event.value), len(event.value) + 1
            node.line, node.style = line + (event.style in ("|", ">")), event.style
        elif isinstance(event, yaml.AliasEvent):
            return self._alias(event.anchor, Location(self.path, line))
        elif depth >= MAX_DEPTH:
            raise CompSLUError(_TOO_DEEP, Location(self.path, line))
        else:
            node, size = [], 1
            while not isinstance(inner := next(events), yaml.CollectionEndEvent):
                child, child_size = self.build(inner, events, depth + 1)
                node.append(child)
                size += child_size
            if isinstance(event, yaml.MappingStartEvent):
                location = Location(self.path, line)
                node = _object(zip(node[::2], node[1::2], strict=True), self.path, line)
                merged = node.pop("<<") if any(key == "<<" and not key.style for key in node) else []
                for defaults in merged if isinstance(merged, list) else [merged]:
                    node.update({k: v for k, v in as_mapping(defaults, "`<<`", location).items() if k not in node})
        if event.anchor:
            self.anchors[event.anchor] = node, size
        return node, size

    def _alias(self, anchor: Any, location: Location) -> tuple[Any, int]:
        if anchor not in self.anchors:
            raise CompSLUError(f"the alias *{anchor} has no finished anchor; quote text that starts with *", location)
        self.aliased_size += self.anchors[anchor][1]
        if self.aliased_size > MAX_ALIASED_SIZE:
            raise CompSLUError(f"aliases repeat more than the limit of {MAX_ALIASED_SIZE:,} characters", location)
        return self.anchors[anchor]


def _object(pairs: Iterable[tuple[Any, Any]], path: str, line: int) -> Object:
    node = Object()
    node.line = line
    for key, value in pairs:
        if not isinstance(key, str):
            raise CompSLUError("a key must be text; quote text that starts with [ or {", Location(path, line))
        if key in node:
            raise CompSLUError(
                f"the key {key!r} occurs twice, and would hide the first", locate(key, Location(path, line))
            )
        node[key] = value
    return node


def load_json(text: str, path: str) -> Any:
    lines = iter(_object_lines(text, path))
    return decode_json(text, Location(path), object_pairs_hook=lambda pairs: _object(pairs, path, next(lines)))


def decode_json(text: str, location: Location, **options: Any) -> Any:
    """Plain JSON: a whole file, or the line that `location` names."""
    try:
        return json.loads(text, **options)
    except CompSLUError:
        raise
    except json.JSONDecodeError as error:
        location = Location(location.path, location.line or error.lineno)
        raise CompSLUError(f"invalid JSON in column {error.colno}: {error.msg}", location) from None
    except RecursionError:
        raise CompSLUError(_TOO_DEEP, location) from None
    except ValueError:
        raise CompSLUError("invalid JSON: a number has too many digits", location) from None


def _object_lines(text: str, path: str) -> list[int]:
    """The first line of each JSON object, in the order in which they close, as the decoder hands them over."""
    line, open_lines, lines = 1, [], []
    for mark in _NOT_JSON_LAYOUT.sub("", _JSON_STRING.sub("", text)):
        if mark == "\n":
            line += 1
        elif mark in "{[":
            open_lines.append(line)
            if len(open_lines) > MAX_DEPTH:
                raise CompSLUError(_TOO_DEEP, Location(path, line))
        elif open_lines:
            first = open_lines.pop()
            if mark == "}":
                lines.append(first)
    return lines
