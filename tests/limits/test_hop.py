"""Hop's files past a limit are refused, and large ones below it run."""

import resource
from xml.sax.saxutils import escape

from capped import MIB, Capped
from definitions import field, grid, pipeline, tags, text_output, transform, workflow

ENTRY, EXIT = transform("in", "MappingInput"), transform("out", "MappingOutput")


def chain(count: int, kind: str, *parts: str, **settings) -> list[str]:
    return [transform(f"t{n}", kind, *parts, **settings) for n in range(count)]


def script(text: str) -> str:
    return transform("script", "ScriptValueMod", script=escape(text))


class Hop(Capped):
    def nested_mappings(self, depth: int, each: int, innermost: int = 0) -> str:
        path = self.write("0.hpl", pipeline(ENTRY, *chain(innermost, "Dummy"), EXIT))
        for level in range(1, depth):
            calls = chain(each, "SimpleMapping", filename=path)
            path = self.write(f"{level}.hpl", pipeline(ENTRY, *calls, EXIT))
        return pipeline(grid(), transform("map", "SimpleMapping", filename=path), text_output())

    def assert_passes_its_row(self, ended):
        self.assert_succeeds(ended)
        self.assertEqual((self.home / "out/rows.csv").read_text().split()[-1], "x")

    def test_the_size_and_depth_of_a_file(self):
        self.assert_fails(self.hop(pipeline(grid()) + " " * 64 * MIB), 2, "larger than 64 MiB")
        deep = transform("deep", "Dummy", "<a>" * 100_000 + "</a>" * 100_000)
        self.assert_fails(self.hop(pipeline(deep)), 2, "100 deep")

    def test_copies(self):
        ended = self.hop(pipeline(grid(), *chain(1, "Dummy", copies=1025)))
        self.assert_fails(ended, 2, "1025 copies are more than 1024")
        ended = self.hop(pipeline(grid(), *chain(1000, "Dummy", copies=1000)))
        self.assert_fails(ended, 2, "over 50000 transforms")

    def test_mappings_that_multiply(self):
        self.assert_fails(self.hop(self.nested_mappings(24, 2, 100)), 2, "over 50000 transforms")

    def test_mappings_that_nest(self):
        self.assert_passes_its_row(self.hop(self.nested_mappings(100, 1)))
        self.assert_fails(self.hop(self.nested_mappings(101, 1)), 2, "nest more than 100 deep")

    def test_files_that_call_themselves(self):
        call = transform("call", "PipelineExecutor", filename=self.home / "main.hpl", group_size=1)
        again = workflow("WORKFLOW", filename=self.home / "main.hwf")
        # Each level has threads, whose stacks take address space.
        roomy = {resource.RLIMIT_AS: 16_000 * MIB}
        for definition in [pipeline(grid(), call), again]:
            ended = self.hop(definition, caps=roomy)
            self.assertIn("nest more than 100 deep", ended.errors[0])
            self.assertEqual(ended.status, 1)

    def test_a_long_chain(self):
        self.assert_passes_its_row(
            self.hop(pipeline(grid(), *chain(40_000, "Dummy"), text_output()))
        )

    def test_many_sorts(self):
        sorts = pipeline(grid(), *chain(800, "SortRows", field()), text_output())
        self.assert_fails(self.hop(sorts), 1, "cannot start another thread")
        self.assert_passes_its_row(self.hop(sorts, caps={resource.RLIMIT_AS: 64_000 * MIB}))
        too_many = pipeline(grid(), *chain(5001, "SortRows", field()))
        self.assert_fails(self.hop(too_many), 1, "over 5000 sorts")

    def test_variables(self):
        doubling = [f"V{n}=${{V{n + 1}}}${{V{n + 1}}}" for n in range(30)] + ["V30=" + "x" * 10_000]
        ended = self.hop(pipeline(grid(), text_output("${V0}")), "-s", ",".join(doubling))
        self.assert_fails(ended, 2, "expands past 64 MiB")

    def test_formulas(self):
        for text, cause in {
            "(" * 1000 + "1" + ")" * 1000: "nested more than 64 deep",
            "1+" * 40_000 + "1": "longer than 65536 bytes",
        }.items():
            formula = tags(formula=tags(field_name="b", value_type="String", formula=text))
            ended = self.hop(pipeline(grid(), transform("f", "Formula", formulas=formula)))
            self.assert_fails(ended, 2, cause)

    def test_scripts(self):
        ended = self.hop(pipeline(grid(), script("function f() { return f() + 1 } f()")))
        self.assert_fails(ended, 1, "stack")
        hungry = script("var all = []; for (;;) all.push(a.repeat(1000000) + all.length)")
        self.assert_fails(self.hop(pipeline(grid(), hungry), "--memory=64MB"), 1, "more memory")

    def test_a_long_script(self):
        long = script("var b;" + "b = a;" * 30_000)
        self.assert_passes_its_row(self.hop(pipeline(grid(), long, text_output())))

    def test_digits(self):
        ended = self.hop(pipeline(grid("1" * 100_001, "BigNumber"), text_output()))
        self.assert_fails(ended, 1, "pass the limit of 100000")

    def test_the_output_of_a_program(self):
        run = transform("run", "ExecProcess", processfield="a", resultfieldname="said")
        ended = self.hop(pipeline(grid("cat /dev/zero"), run, text_output()))
        self.assert_fails(ended, 1, "wrote more than 64 MiB")
