"""Hop's files and SQL projects, as text."""

import re
from itertools import pairwise
from xml.sax.saxutils import escape


def tags(**values) -> str:
    return "".join(f"<{name}>{value}</{name}>" for name, value in values.items())


def transform(name: str, kind: str, *parts: str, **settings) -> str:
    return tags(transform=tags(name=name, type=kind, **settings) + "".join(parts))


def field(kind: str = "String", **settings) -> str:
    """The one field that the pipelines have."""
    return tags(fields=tags(field=tags(name="a", type=kind, **settings)))


def grid(value: str = "x", kind: str = "String") -> str:
    return transform("grid", "DataGrid", field(kind), data=tags(line=tags(item=escape(value))))


def reader(kind: str, path: str, *parts: str, **settings) -> str:
    return transform("read", kind, *parts, files=tags(file=tags(name=path)), **settings)


def text_output(name: str = "out/rows") -> str:
    file = tags(name=name, extention="csv")
    return transform("write", "TextFileOutput", separator=",", create_parent_folder="Y", file=file)


def pipeline(*transforms: str) -> str:
    """Each has a hop to the next."""
    names = [re.search("<name>(.*?)</name>", own)[1] for own in transforms]
    hops = (tags(hop=tags(**{"from": a}, to=b, enabled="Y")) for a, b in pairwise(names))
    return tags(pipeline=tags(info=tags(name="p"), order="".join(hops)) + "".join(transforms))


def workflow(kind: str, **settings) -> str:
    """Of one action."""
    start = tags(action=tags(name="start", type="SPECIAL"))
    action = tags(action=tags(name="act", type=kind, **settings))
    hop = tags(hop=tags(**{"from": "start"}, to="act", enabled="Y", unconditional="Y"))
    return tags(workflow=tags(name="w", actions=start + action, hops=hop))


def spec(home, library: str = "flows.sql") -> str:
    libraries = f"libraries:\n  - glob:\n      include: {library}\n"
    return f"name: test\nstorage: file://{home}/storage\n{libraries}"
