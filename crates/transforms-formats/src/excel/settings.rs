//! The settings of the Excel writer.

use schemars::JsonSchema;
use serde::Deserialize;

/// Writes rows into a sheet of a new or an existing `.xlsx` file, and passes them on. A text stays a
/// text, unless its field is marked as a formula.
///
/// # Limits
///
/// - An `.xls` or `.ods` file is always new, and holds plain values. In `.ods`, a field whose format
///   has a year is a date, and other formats have no effect.
/// - A workbook must fit into memory. A sheet has 1,048,576 rows, and a cell 32,767 characters.
/// - Formulas have no results until a spreadsheet program opens the file.
#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ExcelWriter {
    /// The file, without its extension.
    #[serde(rename = "file/name")]
    #[schemars(extend("inject" = "name"))]
    pub name: String,
    /// `xlsx`, `xls` or `ods`.
    #[serde(alias = "file/extention")]
    #[serde(rename = "file/extension")]
    #[schemars(extend("inject" = "extension"))]
    pub extension: String,
    /// Takes the file's name from a field.
    #[serde(rename = "file/filename_in_field")]
    #[schemars(extend("inject" = "filename_in_field"))]
    pub is_named_by_field: bool,
    /// That field.
    #[serde(rename = "file/filename_field")]
    #[schemars(extend("inject" = "filename_field"))]
    pub name_field: String,
    /// Starts a new file after this many rows; 0 for never.
    #[serde(rename = "file/splitevery")]
    #[schemars(extend("inject" = "splitevery"))]
    pub split_every: usize,
    /// Adds the copy's number to its name.
    #[serde(rename = "file/split")]
    #[schemars(extend("inject" = "split"))]
    pub add_copy: bool,
    /// Adds the date.
    #[serde(rename = "file/add_date")]
    #[schemars(extend("inject" = "add_date"))]
    pub add_date: bool,
    /// Adds the time.
    #[serde(rename = "file/add_time")]
    #[schemars(extend("inject" = "add_time"))]
    pub add_time: bool,
    /// Adds the start of the run in the mask below instead.
    #[serde(rename = "file/SpecifyFormat")]
    #[schemars(extend("inject" = "SpecifyFormat"))]
    pub has_date_mask: bool,
    /// That mask.
    #[serde(rename = "file/date_time_format")]
    #[schemars(extend("inject" = "date_time_format"))]
    pub date_mask: String,
    /// Creates its folder.
    #[serde(rename = "file/createParentFolder")]
    #[schemars(extend("inject" = "createParentFolder"))]
    pub creates_folders: bool,
    /// Writes no file if no row comes.
    #[serde(rename = "file/do_not_open_newfile_init")]
    #[schemars(extend("inject" = "do_not_open_newfile_init"))]
    pub only_with_rows: bool,
    /// With `reuse`, a file that exists is written into.
    #[serde(rename = "file/if_file_exists")]
    #[schemars(extend("inject" = "if_file_exists"))]
    pub if_file_exists: String,
    /// Adds it to the result files.
    #[serde(rename = "add_to_result_filenames")]
    #[schemars(extend("inject" = "add_to_result_filenames"))]
    pub adds_results: bool,
    /// The sheet.
    #[serde(rename = "file/sheetname")]
    #[schemars(extend("inject" = "sheetname"))]
    pub sheet: String,
    /// With `reuse`, a sheet that exists is written into.
    #[serde(rename = "file/if_sheet_exists")]
    #[schemars(extend("inject" = "if_sheet_exists"))]
    pub if_sheet_exists: String,
    /// The file opens at this sheet.
    #[serde(rename = "makeSheetActive")]
    #[schemars(extend("inject" = "makeSheetActive"))]
    pub activates: bool,
    /// Protects the sheet.
    #[serde(rename = "file/protect_sheet")]
    #[schemars(extend("inject" = "protect_sheet"))]
    pub protects: bool,
    /// The password for that.
    #[serde(rename = "file/password")]
    #[schemars(extend("inject" = "password"))]
    pub password: String,
    /// Fits the columns' widths to their content.
    #[serde(rename = "file/autosizecolums")]
    #[schemars(extend("inject" = "autosizecolums"))]
    pub fits_columns: bool,
    /// A new file is a copy of a template.
    #[serde(rename = "template/enabled")]
    #[schemars(extend("inject" = "enabled"))]
    pub has_template: bool,
    /// That file.
    #[serde(rename = "template/filename")]
    #[schemars(extend("inject" = "filename"))]
    pub template: String,
    /// A new sheet is a copy of another.
    #[serde(rename = "template/sheet_enabled")]
    #[schemars(extend("inject" = "sheet_enabled"))]
    pub has_template_sheet: bool,
    /// That sheet.
    #[serde(rename = "template/sheetname")]
    #[schemars(extend("inject" = "sheetname"))]
    pub template_sheet: String,
    /// Hides it.
    #[serde(rename = "template/hidden")]
    #[schemars(extend("inject" = "hidden"))]
    pub hides_template_sheet: bool,
    /// The first cell; `A1` by default.
    #[serde(rename = "startingCell")]
    #[schemars(extend("inject" = "startingCell"))]
    pub first_cell: String,
    /// With `push`, rows that exist move down.
    #[serde(rename = "rowWritingMethod")]
    #[schemars(extend("inject" = "rowWritingMethod"))]
    pub method: String,
    /// Writes the titles first.
    #[schemars(extend("inject" = "header"))]
    pub header: bool,
    /// Writes them last.
    #[schemars(extend("inject" = "footer"))]
    pub footer: bool,
    /// Starts below the sheet's last row.
    #[serde(rename = "appendLines")]
    #[schemars(extend("inject" = "appendLines"))]
    pub appends: bool,
    /// Starts this many rows from there.
    #[serde(rename = "appendOffset")]
    #[schemars(extend("inject" = "appendOffset"))]
    pub offset: i64,
    /// Leaves this many rows empty then.
    #[serde(rename = "appendEmpty")]
    #[schemars(extend("inject" = "appendEmpty"))]
    pub gap: u32,
    /// Writes no header then.
    #[serde(rename = "appendOmitHeader")]
    #[schemars(extend("inject" = "appendOmitHeader"))]
    pub omits_header: bool,
    /// Cells that exist keep their style.
    #[serde(rename = "leaveExistingStylesUnchanged")]
    #[schemars(extend("inject" = "leaveExistingStylesUnchanged"))]
    pub keeps_styles: bool,
    /// The fields to write; all if there are none.
    #[serde(rename = "fields/field")]
    pub fields: Vec<Member>,
    /// A schema definition.
    #[serde(rename = "schemaDefinition")]
    #[schemars(extend("inject" = "schemaDefinition"))]
    pub schema_definition: String,
    /// Takes the fields from that definition.
    #[schemars(extend("inject" = "ignore_fields"))]
    pub ignore_fields: bool,
}

#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(rename = "ExcelColumn")]
pub struct Member {
    /// The incoming field.
    #[schemars(extend("inject" = "NAME"))]
    pub name: String,
    /// Has no effect.
    #[serde(rename = "type")]
    #[schemars(extend("inject" = "TYPE"))]
    pub kind: String,
    /// Its title.
    #[schemars(extend("inject" = "FIELDTITLE"))]
    pub title: String,
    /// Excel's number format.
    #[schemars(extend("inject" = "FORMAT"))]
    pub format: String,
    /// The text is a formula.
    #[schemars(extend("inject" = "FORMULA"))]
    pub formula: bool,
    /// The cell whose style the values take.
    #[serde(rename = "styleCell")]
    #[schemars(extend("inject" = "STYLECELL"))]
    pub style_cell: String,
    /// The one whose style the title takes.
    #[serde(rename = "titleStyleCell")]
    #[schemars(extend("inject" = "TITLESTYLE"))]
    pub title_style_cell: String,
    /// The field with the cell's link.
    #[serde(rename = "hyperlinkField")]
    #[schemars(extend("inject" = "HYPERLINKFIELD"))]
    pub link_field: String,
    /// The field with its comment.
    #[serde(rename = "commentField")]
    #[schemars(extend("inject" = "CELLCOMMENT"))]
    pub comment_field: String,
    /// The field with the comment's author.
    #[serde(rename = "commentAuthorField")]
    #[schemars(extend("inject" = "COMMENTAUTHOR"))]
    pub author_field: String,
}
