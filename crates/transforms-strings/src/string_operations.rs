use std::sync::Arc;

use arrow::array::{ArrayRef, StringViewArray};
use penstock_core::{Error, Result};
use penstock_hop_pipeline::{PlanContext, Step, Transform};
use penstock_hop_values::text::{utf16_len, utf16_slice};
use penstock_hop_values::{Trim, strings};
use penstock_transforms_calculator::text::{self, Edit, edit_column};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::rewrite::{Rewrites, Sees};
use crate::substrings::Substrings;

const NEW_FIELD_LENGTH: i32 = 100;
const MAX_PAD_LENGTH: i32 = 100_000;

/// Trims, changes the case of, pads, escapes and cleans texts, in that order. An empty text stays empty.
///
/// # Limits
///
/// - A text can be padded to 100,000 characters.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct StringOperations {
    /// What to do to each field. Every line sees the incoming value.
    #[serde(rename = "fields/field")]
    lines: Vec<Operations>,
}

#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Operations {
    /// The String field to change.
    #[schemars(extend("inject" = "SOURCEFIELDS"))]
    in_stream_name: String,
    /// A new field, of length 100, for the result. If it is empty, the field is changed in place.
    #[schemars(extend("inject" = "TARGETFIELDS"))]
    out_stream_name: String,
    /// The ends from which to remove white space.
    #[schemars(extend("inject" = "TRIMTYPE"))]
    trim_type: Trim,
    /// The letter case to change to.
    #[schemars(extend("inject" = "LOWERUPPER"))]
    lower_upper: Case,
    /// The side on which to pad.
    #[schemars(extend("inject" = "PADDING"))]
    padding_type: Padding,
    /// The text to pad with. It takes no variables.
    #[schemars(extend("inject" = "PADCHAR"))]
    pad_char: String,
    /// The length to pad to. It takes no variables.
    #[schemars(extend("inject" = "PADLEN"))]
    pad_len: String,
    /// Whether to start each word with a capital, and make the other letters small.
    #[schemars(extend("inject" = "INITCAP"))]
    init_cap: bool,
    /// How to escape or unescape the text.
    #[schemars(extend("inject" = "MASKXML"))]
    mask_xml: Escaping,
    /// Whether to keep only the digits, or to remove them.
    #[schemars(extend("inject" = "DIGITS"))]
    digits: Digits,
    /// The characters to remove.
    #[schemars(extend("inject" = "SPECIALCHARS"))]
    remove_special_characters: Removal,
}

#[derive(Clone, Copy, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Case {
    #[serde(alias = "1")]
    Lower,
    #[serde(alias = "2")]
    Upper,
    #[default]
    #[serde(other)]
    None,
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Padding {
    #[serde(alias = "1")]
    Left,
    #[serde(alias = "2")]
    Right,
    #[default]
    #[serde(other)]
    None,
}

#[derive(Clone, Copy, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Escaping {
    #[serde(alias = "escape_xml", alias = "1")]
    EscapeXml,
    #[serde(alias = "2")]
    Cdata,
    #[serde(alias = "unescape_xml", alias = "3")]
    UnescapeXml,
    #[serde(alias = "escape_sql", alias = "4")]
    EscapeSql,
    #[serde(alias = "escape_html", alias = "5")]
    EscapeHtml,
    #[serde(alias = "unescape_html", alias = "6")]
    UnescapeHtml,
    #[default]
    #[serde(other)]
    None,
}

#[derive(Clone, Copy, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Digits {
    #[serde(rename = "digits_only", alias = "1")]
    Only,
    #[serde(rename = "remove_digits", alias = "2")]
    Remove,
    #[default]
    #[serde(other)]
    None,
}

#[derive(Clone, Copy, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Removal {
    #[serde(alias = "1")]
    Cr,
    #[serde(alias = "2")]
    Lf,
    #[serde(alias = "3")]
    Crlf,
    #[serde(alias = "4")]
    Tab,
    #[serde(rename = "espace", alias = "space", alias = "5")]
    Space,
    #[default]
    #[serde(other)]
    None,
}

impl Transform for StringOperations {
    fn plan(&self, cx: &PlanContext) -> Result<Step> {
        let mut rewrites = Rewrites::new(cx);
        for line in &self.lines {
            let (operations, pad_length) = (line.clone(), line.pad_length(cx)?);
            let index = rewrites.add(
                &line.in_stream_name,
                &line.out_stream_name,
                NEW_FIELD_LENGTH,
                move |texts, _, _| operations.apply(texts, pad_length as usize),
            )?;
            if index < cx.input().len() && line.padding_type != Padding::None {
                rewrites
                    .output()
                    .update(index, |field| field.length = field.length.max(pad_length));
            }
        }
        Ok(rewrites.finish(Sees::Incoming, "StringOperations001"))
    }
}

impl Operations {
    fn pad_length(&self, cx: &PlanContext) -> Result<i32> {
        if self.padding_type == Padding::None {
            return Ok(0);
        }
        if [&self.pad_len, &self.pad_char].iter().any(|setting| cx.resolve(setting) != **setting) {
            let message = format!(
                "the padding of {:?} has a variable, which Hop does not resolve there",
                self.in_stream_name
            );
            cx.warn(Error::warning(message).hint("write the pad length and character out"));
        }
        match self.pad_len.parse().unwrap_or(0) {
            length @ ..=MAX_PAD_LENGTH => Ok(length.max(0)),
            length => Err(Error::limit(format!(
                "the pad length {length} is above the limit of {MAX_PAD_LENGTH}"
            ))),
        }
    }

    fn apply(&self, texts: &StringViewArray, pad_length: usize) -> Result<ArrayRef> {
        let mut texts = texts.clone();
        if self.trim_type != Trim::None {
            let mut trimmed = Substrings::of(&texts);
            texts.iter().enumerate().for_each(|(row, text)| {
                trimmed.push(row, text.map(|text| self.trim_type.apply(text)))
            });
            texts = strings(&trimmed.finish())?.clone();
        }
        texts = match self.lower_upper {
            Case::Lower => text::lower_column(&texts)?,
            Case::Upper => text::upper_column(&texts)?,
            Case::None => texts,
        };
        if pad_length > 0 && !self.pad_char.is_empty() {
            let filler = self.pad_char.repeat(pad_length.div_ceil(utf16_len(&self.pad_char)));
            texts = edit_unless_empty(&texts, |text, out| {
                pad(text, self.padding_type, &filler, pad_length, out)
            })?;
        }
        for edit in self.edits().into_iter().flatten() {
            texts = edit_unless_empty(&texts, edit)?;
        }
        Ok(Arc::new(texts))
    }

    fn edits(&self) -> [Option<Edit>; 4] {
        let escaping: Option<Edit> = match self.mask_xml {
            Escaping::EscapeXml => Some(text::escape_xml),
            Escaping::Cdata => Some(text::wrap_in_cdata),
            Escaping::UnescapeXml => Some(text::unescape_xml),
            Escaping::EscapeSql => Some(text::escape_sql),
            Escaping::EscapeHtml => Some(text::escape_html),
            Escaping::UnescapeHtml => Some(text::unescape_html),
            Escaping::None => None,
        };
        let digits: Option<Edit> = match self.digits {
            Digits::Only => Some(text::keep_digits),
            Digits::Remove => Some(text::remove_digits),
            Digits::None => None,
        };
        let removal: Option<Edit> = match self.remove_special_characters {
            Removal::Cr => Some(text::remove::<'\r'>),
            Removal::Lf => Some(text::remove::<'\n'>),
            Removal::Crlf => Some(text::remove_line_ends),
            Removal::Tab => Some(text::remove::<'\t'>),
            Removal::Space => Some(text::remove::<' '>),
            Removal::None => None,
        };
        [self.init_cap.then_some(text::init_cap as Edit), escaping, digits, removal]
    }
}

fn edit_unless_empty(
    texts: &StringViewArray,
    edit: impl Fn(&str, &mut String),
) -> Result<StringViewArray> {
    edit_column(texts, |text, out| {
        if !text.is_empty() {
            edit(text, out);
        }
    })
}

/// `filler` is at least `length` long. Its whole repetitions touch the text.
fn pad(text: &str, side: Padding, filler: &str, length: usize, out: &mut String) {
    let missing = length.saturating_sub(utf16_len(text));
    match side {
        Padding::Left => {
            out.extend([&utf16_slice(filler, utf16_len(filler) - missing, usize::MAX), text])
        }
        _ => out.extend([text, &utf16_slice(filler, 0, missing)]),
    }
}
