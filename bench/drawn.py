"""Writes the Hop pipelines that the benchmarks draw for themselves."""

from pathlib import Path
from typing import Any
from xml.sax.saxutils import escape

Transform = tuple[str, dict[str, Any]]


def xml(settings: Any) -> str:
    """A list repeats its tag."""
    if not isinstance(settings, dict):
        return escape(str(settings))
    pairs = [(k, own) for k, v in settings.items() for own in (v if isinstance(v, list) else [v])]
    return "".join(f"<{tag}>{xml(value)}</{tag}>" for tag, value in pairs)


def pipeline(*chain: Transform, name: str = "main.hpl", rejects: Transform | None = None) -> None:
    """`rejects` takes the error rows of the second transform."""
    hops = [{"from": at, "to": at + 1, "enabled": "Y"} for at in range(len(chain) - 1)]
    entries = [{"name": at, "type": kind, **own} for at, (kind, own) in enumerate(chain)]
    parts: dict[str, Any] = {"order": {"hop": hops}, "transform": entries}
    if rejects:
        hops.append({"from": 1, "to": "rejects", "enabled": "Y"})
        entries.append({"name": "rejects", "type": rejects[0], **rejects[1]})
        handling = {"source_transform": 1, "target_transform": "rejects", "is_enabled": "Y"}
        handling["descriptions_valuename"] = "problem"
        parts["transform_error_handling"] = {"error": handling}
    Path(name).write_text(xml({"pipeline": parts}))
