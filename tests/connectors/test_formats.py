"""Files that other libraries write, and a real web server."""

import datetime
import decimal
import threading
import time
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import fastavro
import xlrd
import xlsxwriter
from support import Project

OUT = "TextFileOutput", {"separator": ";", "file": {"name": "out"}}


def grid(*values):
    return "DataGrid", {
        "fields": {"field": {"name": "v", "type": "String"}},
        "data": {"line": [{"item": own} for own in values]},
    }


class Formats(Project):
    def test_sql_reads_avro_with_its_logical_types(self):
        kinds = {
            "price": {"type": "bytes", "logicalType": "decimal", "precision": 30, "scale": 2},
            "day": ["null", {"type": "int", "logicalType": "date"}],
            "tags": {"type": "array", "items": "string"},
        }
        schema = {
            "type": "record",
            "name": "r",
            "fields": [{"name": name, "type": kind} for name, kind in kinds.items()],
        }
        with (self.home / "in.avro").open("wb") as file:
            fastavro.writer(
                file,
                schema,
                [
                    {
                        "price": decimal.Decimal("12345678901234567890123.45"),
                        "day": datetime.date(2024, 2, 29),
                        "tags": ["a"],
                    }
                ],
            )
        self.assertEqual(
            self.rows("SELECT price, day + 1, tags[0] FROM read_files('in.avro')"),
            ["12345678901234567890123.45,2024-03-01,a"],
        )

    def test_sql_reads_a_sheet_below_its_title(self):
        with xlsxwriter.Workbook(
            self.home / "in.xlsx", {"default_date_format": "dd.mm.yyyy"}
        ) as book:
            sheet = book.add_worksheet()
            for at, row in enumerate(
                [
                    ["Stock"],
                    [],
                    ["id", "price", "day"],
                    [1, 2, datetime.date(2024, 2, 29)],
                    [],
                    [2, 0.5],
                ]
            ):
                sheet.write_row(at, 1, row)
        self.assertEqual(
            self.rows("SELECT id, price, day + 1 FROM read_files('in.xlsx')"),
            ["1,2.0,2024-03-01", "2,0.5,"],
        )

    def test_a_sparse_sheet_keeps_its_header(self):
        with xlsxwriter.Workbook(self.home / "in.xlsx") as book:
            sheet = book.add_worksheet()
            sheet.write_column(0, 0, ["email", "a", "b", "c", "d"])
            sheet.write(2, 1, "bounced")
            sheet.write(4, 1, 1.5, book.add_format({"num_format": "[h]:mm:ss"}))
        self.assertEqual(
            self.rows("SELECT email FROM read_files('in.xlsx', dataAddress => 'A1:B4')"),
            ["a", "b", "c"],
        )
        self.assertEqual(
            self.rows("SELECT email, _c1 FROM read_files('in.xlsx')"),
            ["a,", "b,bounced", "c,", "d,36:00:00"],
        )

    def test_text_in_a_cell_is_no_formula(self):
        self.pipeline(
            grid("=1+1"),
            ("TypeExitExcelWriterTransform", {"file": {"name": "out", "extension": "xlsx"}}),
        )
        self.penstock("run", "main.hpl")
        with zipfile.ZipFile(self.home / "out.xlsx") as book:
            self.assertNotIn(b"<f>", book.read("xl/worksheets/sheet1.xml"))
            self.assertIn(b"=1+1", book.read("xl/sharedStrings.xml"))

    def test_the_older_workbook_formats_are_written(self):
        values = [f"größe <{number}>  " * 9 for number in range(300)]
        for extension in ["xls", "ods"]:
            self.pipeline(
                grid(*values),
                (
                    "TypeExitExcelWriterTransform",
                    {"header": "Y", "file": {"name": "out", "extension": extension}},
                ),
            )
            self.penstock("run", "main.hpl")
            self.assertEqual(self.rows(f"SELECT v FROM read_files('out.{extension}')"), values)
        self.assertEqual(
            xlrd.open_workbook(self.home / "out.xls").sheet_by_index(0).col_values(0),
            ["v", *values],
        )

    def serve(self, answer):
        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                status, text = answer(
                    self, self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
                )
                self.send_response(status)
                self.end_headers()
                self.wfile.write(text.encode())

            do_POST = do_GET

            def log_message(self, *_):
                pass

        server = self.enterContext(ThreadingHTTPServer(("127.0.0.1", 0), Handler))
        server.handle_error = lambda *_: None
        threading.Thread(target=server.serve_forever).start()
        self.addCleanup(server.shutdown)
        return f"http://127.0.0.1:{server.server_port}/p"

    def test_calls_overlap_and_rows_keep_their_order(self):
        together = threading.Barrier(4, timeout=20)
        url = self.serve(
            lambda request, _: (time.sleep(0.05 * together.wait()), (200, request.path))[1]
        )
        self.pipeline(
            grid("a&b", "c d", "e", "f"),
            (
                "Http",
                {
                    "url": url,
                    "lookup": {"arg": {"name": "v", "parameter": "q"}},
                    "result": {"name": "r"},
                },
            ),
            OUT,
        )
        self.penstock("run", "main.hpl")
        self.assertEqual(
            (self.home / "out").read_text().splitlines(),
            ["a&b;/p?q=a%26b", "c d;/p?q=c+d", "e;/p?q=e", "f;/p?q=f"],
        )

    def test_a_call_is_repeated_and_then_fails(self):
        statuses = [503, 503, 201, 503, 503, 503]
        url = self.serve(
            lambda request, body: (statuses.pop(0), f"{body} {request.headers['Content-Type']}")
        )
        retries = {
            "retryTimes": 2,
            "retryDelayMs": 1,
            "retryStatusCodes": {"retryStatusCode": 503},
            "retryMethods": {"retryMethod": "POST"},
        }
        self.pipeline(
            grid("x"),
            (
                "Rest",
                {
                    "url": url + "?key=hop_password",
                    "method": "POST",
                    "bodyField": "v",
                    "applicationType": "JSON",
                    "result": {"name": "r", "code": "c"},
                    **retries,
                },
            ),
            OUT,
        )
        self.penstock("run", "main.hpl")
        self.assertEqual((self.home / "out").read_text(), "x;x application/json;201\n")
        self.assertIn("503", self.penstock("run", "main.hpl", status=1).stderr)

    def test_a_silent_server_times_out(self):
        url = self.serve(lambda *_: (time.sleep(2), (200, ""))[1])
        self.pipeline(
            (
                "Rest",
                {"url": url + "?key=hop_password", "readTimeout": 100, "result": {"name": "r"}},
            ),
            OUT,
        )
        self.assertIn("timed out", self.penstock("run", "main.hpl", status=1).stderr)
