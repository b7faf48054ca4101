"""Prints each way in which src/proto differs from Beam's descriptors."""

import re
from collections import defaultdict
from pathlib import Path

from apache_beam.portability import api
from apache_beam.runners.worker import bundle_processor
from google.protobuf.descriptor import FieldDescriptor as Field

MODULES = ["beam_artifact_api", "beam_fn_api", "beam_job_api", "beam_provision_api"]
MODULES += ["beam_runner_api", "endpoints", "metrics", "standard_window_fns"]
FILES = [getattr(api, f"{module}_pb2").DESCRIPTOR for module in MODULES]
SCALARS = {Field.TYPE_STRING: "string", Field.TYPE_BYTES: "bytes", Field.TYPE_BOOL: "bool"}
SCALARS[Field.TYPE_INT64] = "int64"
SOURCE = "".join(path.read_text() for path in Path("src/proto").glob("*.rs"))


def with_nested(messages):
    for message in messages:
        yield message
        yield from with_nested(message.nested_types)


def enum_name(enum):
    return enum.containing_type.name if enum.name == "Enum" else enum.name


def kind_of(field):
    """The field's prost attribute, without its tag."""
    if field.enum_type:
        return f'enumeration = "{enum_name(field.enum_type)}"'
    if field.message_type and field.message_type.GetOptions().map_entry:
        value = field.message_type.fields_by_name["value"]
        return f'btree_map = "string, {SCALARS.get(value.type, "message")}"'
    kind = "message" if field.message_type else SCALARS.get(field.type, "another scalar")
    kind = 'bytes = "bytes"' if kind == "bytes" else kind
    if field.is_repeated:
        return f"{kind}, repeated"
    return f"{kind}, optional" if field.message_type else kind


def has_field(message, kind, tag, name, rust_type):
    field = message.fields_by_name.get(name)
    if not field or (kind_of(field), field.number) != (kind, int(tag)):
        return False
    inner = field.message_type
    if inner and inner.GetOptions().map_entry:
        inner = inner.fields_by_name["value"].message_type
    return not inner or rust_type.endswith((f"<{inner.name}>", f" {inner.name}>", "<()>"))


messages, enums = defaultdict(list), defaultdict(dict)
for message in with_nested(m for file in FILES for m in file.message_types_by_name.values()):
    messages[message.name].append(message)
    for enum in message.enum_types:
        enums[enum_name(enum)].update({v.name.replace("_", ""): v.number for v in enum.values})

checked = 0
for name, body in re.findall(r"pub struct (\w+) \{(.*?)\}", SOURCE, re.DOTALL):
    fields = re.findall(r'#\[prost\((.*), tag = "(\d+)"\)\]\s+pub (?:r#)?(\w+): (.*),', body)
    checked += len(fields)
    if not any(all(has_field(theirs, *field) for field in fields) for theirs in messages[name]):
        print(f"no message {name} has the fields {fields}")
if not checked or checked != SOURCE.count("#[prost("):
    print("some fields were not checked")

for name, body in re.findall(r"pub enum (\w+) \{(.*?)\}", SOURCE, re.DOTALL):
    for member, number in re.findall(r"(\w+) = ([1-9]\d*)", body):
        if enums[name].get(member.upper()) != int(number):
            print(f"{name}.{member} is not {number}")

services = [service for file in FILES for service in file.services_by_name.values()]
methods = {f"/{s.full_name}/{method.name}" for s in services for method in s.methods}
for method in set(re.findall(r'"(/org\.apache\.[^"]+)"', SOURCE)) - methods:
    print(f"there is no method {method}")

# The model declares its URNs as options, except for these two.
ports = bundle_processor.DATA_INPUT_URN + bundle_processor.DATA_OUTPUT_URN
declared = b"".join(file.serialized_pb for file in FILES) + ports.encode()
for urn in re.findall(r'"(beam:[^"]+)"', SOURCE):
    if urn.encode() not in declared:
        print(f"there is no URN {urn}")
