"""Makes a random pipeline from a seed. Every stream has the same fields, so any step fits anywhere."""

from collections.abc import Callable
from pathlib import Path
from random import Random
from xml.sax.saxutils import escape

FIELDS = {"id": "Integer", "key": "String", "size": "Integer", "tags": "String"}
KEYS = ["", "a", "A", "b", "B", "é", "c d", "x" * 140 + "1", "x" * 140 + "2"]
TAGS = ["", "1", "22", "x", "3/y", "4/5/z"]
# The largest is read in several batches.
ROW_COUNTS = [0, 1, 2, 40, 40, 300, 300, 300, 12_000]


def xml(**values: object) -> str:
    def text(value: object) -> str:
        return "NY"[value] if isinstance(value, bool) else escape(str(value))

    return "".join(f"<{tag}>{text(value)}</{tag}>" for tag, value in values.items())


def within(path: str, *entries: str) -> str:
    """The path's last tag is repeated for each entry."""
    *outer, last = path.split("/")
    inner = "".join(f"<{last}>{entry}</{last}>" for entry in entries)
    return within("/".join(outer), inner) if outer else inner


def typed_fields() -> str:
    masks = {"Integer": "0", "String": ""}
    fields = (xml(name=name, type=kind, format=masks[kind]) for name, kind in FIELDS.items())
    return within("fields/field", *fields)


class Generator:
    """A step takes the name of a transform, and returns those of the transforms that end it."""

    def __init__(self, random: Random, folder: Path, name: str):
        self.random, self.folder, self.name = random, folder, name
        self.transforms: list[str] = []
        self.hops: list[tuple[str, str]] = []
        self.error_hops: list[str] = []
        self.streams: list[str] = []

    def write_main(self) -> None:
        self.streams += [self.read() for _ in range(self.random.randint(1, 2))]
        self.grow(self.random.randint(3, 9), self.mapping, self.write)
        for stream in sorted(set(self.streams).difference(start for start, _ in self.hops)):
            self.write(stream)
        self.save()

    def grow(self, count: int, *more: Callable[[str], list[str]]) -> None:
        steps = [self.sort, self.group, self.memory_group, self.unique, self.number, self.split]
        steps += [self.branch, self.reject, self.copies, self.lookup, self.join, self.wait]
        steps += [self.look_ahead, self.count, self.meet, self.meet, self.meet, *more]
        for _ in range(count):
            self.streams += self.random.choice(steps)(self.pick())

    def save(self) -> None:
        hops = (xml(**{"from": start}, to=end, enabled=True) for start, end in self.hops)
        parts = [
            within("info", xml(name=self.name)),
            within("order/hop", *hops),
            within("transform", *self.transforms),
            within("transform_error_handling/error", *self.error_hops),
        ]
        (self.folder / f"{self.name}.hpl").write_text(within("pipeline", "\n".join(parts)))

    def chance(self, share: float = 0.5) -> bool:
        return self.random.random() < share

    def pick(self) -> str:
        return self.random.choice(self.streams[-3:] if self.chance(0.7) else self.streams)

    def next_name(self, skipped: int = 0) -> str:
        return f"{self.name}{len(self.transforms) + skipped}"

    def add(self, kind: str, inputs: list[str], *settings: str) -> str:
        name = self.next_name()
        head = xml(name=name, type=kind, distribute=self.chance(0.2))
        self.transforms.append(head + "".join(settings))
        self.hops += [(start, name) for start in dict.fromkeys(inputs)]
        return name

    def restore(self, stream: str, **sources: str) -> str:
        fields = (xml(name=sources.get(name, name), rename=name) for name in FIELDS)
        return self.add("SelectValues", [stream], within("fields/field", *fields))

    def read(self) -> str:
        choice, file = self.random.choice, f"{self.next_name()}.csv"
        rows = (
            f"{n},{choice(KEYS)},{choice(['', n % 7, -n % 50])},{choice(TAGS)}\n"
            for n in range(choice(ROW_COUNTS))
        )
        (self.folder / file).write_text(",".join(FIELDS) + "\n" + "".join(rows))
        settings = xml(filename=file, separator=",", header=True, lazy_conversion=self.chance())
        return self.add("CSVInput", [], settings, typed_fields())

    def write(self, stream: str) -> list[str]:
        file = within("file", xml(name=f"out/{self.next_name()}", extension="csv"))
        layout = xml(separator=",", header=True, format="UNIX", create_parent_folder=True)
        return [self.add("TextFileOutput", [stream], file, layout, typed_fields())]

    def some_keys(self) -> list[str]:
        return self.random.sample(["key", "size", "tags"], self.random.randint(1, 2))

    def sort(self, stream: str) -> list[str]:
        keys = (
            xml(name=name, ascending=self.chance(), case_sensitive=self.chance())
            for name in self.some_keys()
        )
        unique = xml(unique_rows=self.chance(0.2))
        return [self.add("SortRows", [stream], within("fields/field", *keys), unique)]

    def aggregate(self, kind: str, stream: str) -> list[str]:
        keys = self.some_keys()
        functions = {"id": "SUM", "key": "LAST_INCL_NULL", "size": "COUNT_ALL", "tags": "FIRST"}
        aggregates = (
            xml(aggregate=name, subject=name, type=function)
            for name, function in functions.items()
            if name not in keys
        )
        group = within("group/field", *(xml(name=name) for name in keys))
        always = xml(give_back_row=self.chance(0.2))
        grouped = self.add(kind, [stream], group, within("fields/field", *aggregates), always)
        return [self.restore(grouped)]

    def group(self, stream: str) -> list[str]:
        return self.aggregate("GroupBy", self.sort(stream)[0] if self.chance(0.8) else stream)

    def memory_group(self, stream: str) -> list[str]:
        return self.aggregate("MemoryGroupBy", stream)

    def unique(self, stream: str) -> list[str]:
        keys = within("fields/field", *(xml(name=name) for name in self.some_keys()))
        return [self.add(self.random.choice(["Unique", "UniqueRowsByHashSet"]), [stream], keys)]

    def count(self, stream: str) -> list[str]:
        keys = within("fields/field", *(xml(name=name) for name in self.some_keys()))
        counted = self.add("Unique", [stream], keys, xml(count_rows=True, count_field="n"))
        return [self.restore(counted, size="n")]

    def look_ahead(self, stream: str) -> list[str]:
        lead = xml(aggregate="n", subject="id", type="LEAD", valuefield=2)
        query = self.add("AnalyticQuery", [stream], within("fields/field", lead))
        return [self.restore(query, size="n")]

    def number(self, stream: str) -> list[str]:
        counter = xml(valuename="n", use_counter=True, counter_name=self.next_name())
        series = xml(start_at=1, increment_by=1, max_value=999_999)
        return [self.restore(self.add("Sequence", [stream], counter, series), id="n")]

    def split(self, stream: str) -> list[str]:
        settings = xml(splitfield="tags", delimiter="/", newfield="tag")
        return [self.restore(self.add("SplitFieldToRows3", [stream], settings), tags="tag")]

    def branch(self, stream: str) -> list[str]:
        targets = xml(send_true_to=self.next_name(1), send_false_to=self.next_name(2))
        field, kind, text = self.random.choice([("size", "Integer", 5), ("tags", "String", 5)])
        test = xml(leftvalue=field, function="<") + within("value", xml(type=kind, text=text))
        fork = self.add("FilterRows", [stream], targets, within("compare/condition", test))
        return [self.add("Dummy", [fork]), self.add("Dummy", [fork])]

    def reject(self, stream: str) -> list[str]:
        """Tags that are no numbers take the error hop."""
        copy = xml(field_name="n", calc_type="COPY_OF_FIELD", field_a="tags", value_type="String")
        copied = self.add("Calculator", [stream], within("calculation", copy))
        change = within("fields/meta", xml(name="n", type="Integer", conversion_mask="0"))
        parsed = self.add("SelectValues", [copied], change)
        good, bad = self.restore(parsed, size="n"), self.restore(parsed)
        ends = xml(source_transform=parsed, target_transform=bad, is_enabled=True)
        self.error_hops.append(ends + xml(max_errors=self.random.choice([0, 0, 1_000_000])))
        return [good, bad]

    def copies(self, stream: str) -> list[str]:
        method = self.random.choice(["none", "ModPartitioner", "Mirror"])
        parts = within("partitioning", xml(method=method, schema_name="two", field_name="key"))
        kind = self.random.choice(["Dummy", "Unique"])
        return [self.add("Dummy", [self.add(kind, [stream], xml(copies=2), parts)])]

    def meet(self, stream: str) -> list[str]:
        return [self.add("Dummy", [stream, self.pick(), self.pick()])]

    def lookup(self, stream: str) -> list[str]:
        table = self.add("Dummy", [self.pick()])
        key = within("key", xml(name="key", field="key"))
        value = within("value", xml(name="id", rename="found", type="Integer"))
        settings = xml(**{"from": table}) + within("lookup", key + value)
        return [self.restore(self.add("StreamLookup", [stream, table], settings), size="found")]

    def join(self, stream: str) -> list[str]:
        order = within("fields/field", xml(name="key", ascending=True, case_sensitive=True))
        left = self.add("SortRows", [stream], order)
        right = self.add("SortRows", [self.pick()], order, xml(unique_rows=True))
        kind = self.random.choice(["INNER", "FULL OUTER"])
        keys = within("keys_1/key", "key") + within("keys_2/key", "key")
        sides = xml(join_type=kind, transform1=left, transform2=right)
        return [self.restore(self.add("MergeJoin", [left, right], sides, keys), size="id_1")]

    def wait(self, stream: str) -> list[str]:
        awaited = within("transforms/transform", xml(name=self.pick()))
        return [self.add("BlockUntilTransformsFinish", [stream], awaited)]

    def mapping(self, stream: str) -> list[str]:
        child = Generator(self.random, self.folder, f"{self.next_name()}_")
        child.streams.append(child.add("MappingInput", [], typed_fields()))
        child.grow(2)
        child.add("MappingOutput", [child.streams[-1]])
        child.save()
        return [self.add("SimpleMapping", [stream], xml(filename=f"{child.name}.hpl"))]
