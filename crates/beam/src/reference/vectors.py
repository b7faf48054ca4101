"""Prints the vectors of Beam's standard_coders.yaml as JSON, with each pane already encoded."""

import json
import sys
from pathlib import Path

import apache_beam
import yaml
from apache_beam.coders.coders import PaneInfoCoder
from apache_beam.utils.windowed_value import PaneInfo, PaneInfoTiming


def with_encoded_pane(value):
    if not isinstance(value, dict) or "pane" not in value:
        return value
    pane = value["pane"]
    timing = PaneInfoTiming.from_string(pane["timing"])
    info = PaneInfo(pane["is_first"], pane["is_last"], timing, pane["index"], pane["on_time_index"])
    return {**value, "pane": PaneInfoCoder().encode(info).decode("latin-1")}


path = Path(apache_beam.__file__).parent / "portability/api/standard_coders.yaml"
vectors = [
    {"coder": spec["coder"], "nested": nested, "encoded": text, "value": with_encoded_pane(value)}
    for spec in yaml.safe_load_all(path.read_bytes())
    for nested in ([spec["nested"]] if "nested" in spec else [True, False])
    for text, value in spec["examples"].items()
]
json.dump(vectors, sys.stdout, default=str)
