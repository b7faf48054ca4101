"""Workbooks as people fill them."""

import datetime

import xlsxwriter
from support import Project

NAMES = ["id", "name", "day"]
DAY = datetime.date(2024, 3, 15)
ROWS = [[1, "Ann", DAY], [2, "Bob", DAY]]
SCHEMA = ", schema => 'id INT, name STRING, day DATE'"
READ = ["1,Ann,2024-03-15", "2,Bob,2024-03-15"]


class Workbooks(Project):
    def save(self, *rows, cover=None):
        (self.home / "in").mkdir(exist_ok=True)
        formats = {"default_date_format": "dd.mm.yyyy"}
        with xlsxwriter.Workbook(self.home / "in/a.xlsx", formats) as book:
            if cover:
                book.add_worksheet("Cover").write_column(0, 0, cover)
            sheet = book.add_worksheet("Data")
            for at, row in enumerate(rows):
                sheet.write_row(at, 0, row)
                if "=1/0" in row:
                    sheet.write_formula(at, row.index("=1/0"), "=1/0", None, "#DIV/0!")

    def sql(self, options=""):
        done = self.penstock("sql", "--format", "csv", f"SELECT * FROM read_files('in'{options})")
        return done.stdout.splitlines()[1:], done.stderr

    def hop(self, status=0):
        kinds = zip(NAMES, ["Integer", "String", "Date"], strict=True)
        fields = [{"name": name, "type": kind, "format": ""} for name, kind in kinds]
        fields[2]["format"] = "yyyy-MM-dd"
        files = {"file": {"name": str(self.home / "in"), "filemask": r".*\.xlsx"}}
        self.pipeline(("ExcelInput", {"header": "Y", **files, "fields": {"field": fields}}))
        done = self.penstock("preview", "main.hpl", "--at", "t0", "--format", "csv", status=status)
        return done.stdout.splitlines()[1:], done.stderr

    def warned(self, result, rows, warning):
        self.assertEqual(result[0], rows)
        self.assertIn(warning, result[1])
        self.assertEqual(result[1].count("warning:"), 1, result[1])

    def test_a_clean_sheet_gets_no_warning(self):
        self.save(["ID", "Name ", "Day"], *ROWS)
        for result in (self.sql(), self.sql(SCHEMA), self.hop()):
            self.assertEqual(result, (READ, ""))

    def test_a_lock_file_is_left_out(self):
        self.save(NAMES, *ROWS)
        (self.home / "in/~$a.xlsx").write_bytes(b"\x03Ann\0\0")
        self.assertEqual(self.sql(), (READ, ""))
        self.warned(self.hop(), READ, "~$a.xlsx: this is a lock file")

    def test_a_cover_sheet(self):
        self.save(NAMES, *ROWS, cover=["Report", "March"])
        self.warned(self.sql(), ["March"], "set dataAddress to a sheet, such as 'Data'")
        self.assertEqual(self.sql(", dataAddress => 'Data'"), (READ, ""))

    def test_other_names_and_another_order(self):
        self.save(["id", "customer", "day"], ROWS[0])
        self.warned(self.sql(SCHEMA), ["1,,2024-03-15"], "column name is null")
        self.save(["name", "id", "day"], [7, 1, DAY])
        self.warned(self.hop(), ["7,1.0,2024-03-15"], "the header has it in column 2")

    def test_no_header(self):
        self.save(*ROWS)
        self.warned(self.sql(), READ[1:], "a.xlsx[Data]:1: the header looks like a row of data")
        self.warned(self.hop(), READ[1:], "a.xlsx[Data]:1: the header looks like a row of data")
        self.assertEqual(self.sql(SCHEMA + ", header => false"), (READ, ""))

    def test_a_second_header_and_a_total(self):
        self.save(["Who", "", "When"], NAMES, *ROWS)
        self.assertIn("line 2 looks like a second header", self.sql()[1])
        self.save(NAMES, *ROWS, ["Total", 3])
        self.assertIn("a.xlsx[Data]:4: this row looks like a total", self.sql()[1])

    def test_a_formula_s_error(self):
        self.save(NAMES, ROWS[0], ["=1/0", "Bob", DAY])
        for result in (self.sql(), self.hop()):
            self.warned(result, [READ[0], ",Bob,2024-03-15"], "[Data]:3: the error #DIV/0!")

    def test_a_count_of_days_and_a_text_for_a_number(self):
        self.save(NAMES, [1, "Ann", 45366])
        self.warned(self.hop(), ["1,Ann,1970-01-01"], "the number 45366 in column 3")
        self.save(NAMES, ROWS[0], ["n/a", "Bob", DAY])
        self.assertIn('a.xlsx[Data]:3: field "id"', self.hop(status=1)[1])

    def test_a_decimal_comma(self):
        self.save(["price"], ["1,5"])
        self.warned(
            self.sql(", schema => 'price DECIMAL(9,1)'"), ["15.0"], "a.xlsx:2: column price"
        )
