"""Small files that unpack to much more."""

import io
import struct
import zipfile

RELATIONS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
BLOCK = 1 << 17


def zstd_run(start: bytes, letter: bytes, mebibytes: int) -> bytes:
    """`start`, and then `letter` again and again, in Zstandard's run-length blocks."""

    def block(size: int, kind: int, content: bytes, is_last: bool = False) -> bytes:
        return (size << 3 | kind << 1 | is_last).to_bytes(3, "little") + content

    header = b"\x28\xb5\x2f\xfd\x00\x38"
    runs = block(BLOCK, 1, letter) * (mebibytes * 8)
    return header + block(len(start), 0, start) + runs + block(0, 0, b"", is_last=True)


def packed(parts: dict[str, str]) -> bytes:
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in parts.items():
            archive.writestr(name, text)
    return file.getvalue()


def declaring(archive: bytes, size: int) -> bytes:
    """The zip file, with `size` as the unpacked size of its last entry."""
    at = archive.rindex(b"PK\x01\x02") + 24
    return archive[:at] + struct.pack("<I", size) + archive[at + 4 :]


def xlsx(rows: str, shared: str = "") -> bytes:
    def relation(kind: str, target: str) -> str:
        own = f'<Relationship Id="r" Type="{RELATIONS}/{kind}" Target="{target}"/>'
        return f"<Relationships>{own}</Relationships>"

    sheets = '<sheets><sheet name="S" sheetId="1" r:id="r"/></sheets>'
    return packed(
        {
            "_rels/.rels": relation("officeDocument", "xl/workbook.xml"),
            "xl/workbook.xml": f'<workbook xmlns:r="{RELATIONS}">{sheets}</workbook>',
            "xl/_rels/workbook.xml.rels": relation("worksheet", "sheet.xml"),
            "xl/sheet.xml": f"<worksheet><sheetData>{rows}</sheetData></worksheet>",
            "xl/sharedStrings.xml": f"<sst><si><t>{shared}</t></si></sst>",
        }
    )


def ods(*blocks: tuple[int, int, str]) -> bytes:
    """Each block has so many rows and columns of one text, or of empty cells."""

    def block(rows: int, columns: int, text: str) -> str:
        value = f'office:value-type="string"><text:p>{text}</text:p>' if text else ">"
        cell = f'<table:table-cell table:number-columns-repeated="{columns}" {value}'
        row = f'<table:table-row table:number-rows-repeated="{rows}">'
        return f"{row}{cell}</table:table-cell></table:table-row>"

    table = f'<table:table table:name="S">{"".join(block(*own) for own in blocks)}</table:table>'
    body = f"<office:body><office:spreadsheet>{table}</office:spreadsheet></office:body>"
    return packed(
        {
            "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
            "META-INF/manifest.xml": "<manifest:manifest/>",
            "content.xml": f"<office:document-content>{body}</office:document-content>",
        }
    )
