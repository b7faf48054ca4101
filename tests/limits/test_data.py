"""Data files past a limit are refused, and large ones below it are read."""

import os

from archives import declaring, ods, packed, xlsx, zstd_run
from capped import MIB, Capped
from definitions import field, pipeline, reader, text_output, transform, workflow


class Data(Capped):
    def count(self, path: str, kind: str, options: str = ""):
        source = f"read_files('{path}', format => '{kind}'{options})"
        return self.sql(f"SELECT count(*) AS n FROM {source}", "--format=csv")

    def read(self, kind: str, path: str, *parts: str, **settings):
        return self.hop(pipeline(reader(kind, path, *parts, **settings), text_output()))

    def read_sheet(self, name: str, content: bytes):
        return self.read("ExcelInput", self.write(name, content), field(), noempty="Y")

    def sparse(self, name: str, size: int) -> str:
        path = self.write(name, "")
        os.truncate(path, size)
        return path

    def test_a_line_in_hop(self):
        path = self.sparse("line.csv", 200 * MIB)
        csv = transform("read", "CSVInput", field(), filename=path, separator=",")
        self.assert_fails(self.hop(pipeline(csv, text_output())), 1, "line is longer than 64 MB")

    def test_a_packed_line_in_sql(self):
        path = self.write("line.zst", zstd_run(b"a", b"x", 8000))
        self.assert_fails(self.count(path, "text"), 1, "line is longer than 64 MB")

    def test_a_quote_that_stays_open(self):
        path = self.write("quote.zst", zstd_run(b'a\n"b\n', b"x", 8000))
        ended = self.count(path, "csv", ", multiLine => true")
        self.assert_fails(ended, 2, ":2: a quote opens here and is not closed within 64 MB")

    def test_columns(self):
        path = self.write("wide.csv", "1," * 20_480 + "1\n")
        self.assert_fails(self.count(path, "csv"), 2, "20481 columns, and at most 20480")
        ended = self.count(path, "csv", ", maxColumns => 30000, header => false")
        self.assertEqual(self.assert_succeeds(ended), "n\n1\n")

    def test_a_file_that_is_loaded_whole(self):
        path = self.sparse("large", 1025 * MIB)
        self.assert_fails(self.read("JsonInput", path, field(path="$.a")), 1, "larger than 1 GB")
        self.assert_fails(self.count(path, "excel"), 2, "larger than 1 GB")

    def test_a_packed_document_counts_at_its_full_size(self):
        path = self.write("rows.xml.zst", zstd_run(b"<a>", b"x", 8000))
        ended = self.count(path, "xml", ", rowTag => 'a'")
        self.assert_fails(ended, 2, "larger than 1 GB when unpacked")

    def test_nesting(self):
        json = self.write("deep.json", '{"a":' * 100_000 + "1" + "}" * 100_000)
        yaml = self.write("deep.yml", "- " * 100_000 + "1")
        xml = self.write("deep.xml", "<a>" * 100_000 + "</a>" * 100_000)
        for ended in [
            self.read("JsonInput", json, field(path="$.a")),
            self.read("YamlInput", yaml, field(path="$.a")),
            self.read("getXMLData", xml, field(xPath="."), loopxpath="/a"),
        ]:
            self.assert_fails(ended, 1, "deeper than 200 levels")

    def test_inferred_json(self):
        deep = '{"a":' * 101 + "1" + "}" * 101
        wide = "{" + ",".join(f'"k{n}":1' for n in range(100_001)) + "}"
        for text in ['{"a":' + deep + "}", wide]:
            ended = self.count(self.write("rows.json", text), "json")
            self.assert_fails(ended, 2, "100 levels or 100000 different keys")

    def test_folders(self):
        self.write("in/" + "a/" * 40 + "rows.csv", "1\n")
        self.assert_fails(self.count("in", "csv"), 2, "more than 32 folders deep")

    def test_a_path_expression(self):
        ended = self.read("JsonInput", self.write("a.json", "{}"), field(path="$" + ".a" * 2000))
        self.assert_fails(ended, 2, "longer than 4000 bytes")

    def test_xml_entities(self):
        text = f'<!DOCTYPE a [<!ENTITY e "{"x" * 100_000}">]><a>{"&e;" * 100_000}</a>'
        ended = self.read("getXMLData", self.write("a.xml", text), field(xPath="."), loopxpath="/a")
        self.assert_fails(ended, 1, "entities stand for more than 50 MB")

    def test_yaml_aliases(self):
        long = f"a: &a {'x' * 100_000}\nb: [{'*a,' * 90_000}]"
        many = "a0: &a0 1\n" + "".join(
            f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 9}]\n" for n in range(20)
        )
        for text in [long, many]:
            ended = self.read("YamlInput", self.write("a.yml", text), field(path="$.a"))
            self.assert_fails(ended, 1, "aliases stand for more than")

    def test_spreadsheets_that_unfold(self):
        for name, content in {
            "repeated.ods": ods((90_000, 1000, "x")),
            "long.ods": ods((1000, 100, "x" * 30_000)),
            "spaces.ods": ods((1000, 100, '<text:s text:c="30000"/>')),
            "stray.ods": ods((1, 90, "x"), (1_000_000, 1, ""), (1, 1, "x")),
            "shared.xlsx": xlsx('<row><c t="s"><v>0</v></c></row>' * 50_000, "x" * 30_000),
            "declared.xlsx": declaring(xlsx(""), 4000 * MIB),
        }.items():
            with self.subTest(name):
                self.assert_fails(self.read_sheet(name, content), 1, "unfolds to more than 1 GiB")

    def test_empty_cells_cost_nothing(self):
        self.assert_succeeds(self.read_sheet("a.ods", ods((2, 1, "x"), (1_048_574, 16_384, ""))))
        self.assertEqual((self.home / "out/rows.csv").read_text().split()[-2:], ["x", "x"])
        rows = '<row><c r="A1"><v>1</v></c></row><row><c r="CA1000000"><v>2</v></c></row>'
        path = self.write("a.xlsx", xlsx(rows))
        ended = self.count(path, "excel", ", dataAddress => 'A1:A5', header => false")
        self.assertEqual(self.assert_succeeds(ended), "n\n1\n")

    def test_the_span_of_a_sheet(self):
        rows = '<row><c r="A1"><v>1</v></c></row><row><c r="XFD1048576"><v>1</v></c></row>'
        ended = self.read_sheet("a.xlsx", xlsx(rows))
        self.assert_fails(ended, 1, "span 1048576 rows and 16384 columns")

    def test_an_archive(self):
        path = self.write("a.zip", declaring(packed({"a": "x"}), 4000 * MIB))
        ended = self.hop(workflow("UNZIP", zipfilename=path, targetdirectory=self.home / "tmp"))
        self.assertEqual(ended.status, 1)
        self.assertIn("more than 1100 times its own size", ended.errors[0])
        self.assertNotIn("tmp/a", self.files())
