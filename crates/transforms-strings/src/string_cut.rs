use penstock_core::Result;
use penstock_hop_pipeline::{PlanContext, Step, Transform};
use penstock_hop_values::text::utf16_len;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::rewrite::{Rewrites, Sees};
use crate::substrings::Substrings;

const NEW_FIELD_LENGTH: i32 = 100;

/// Cuts a part out of texts. Places count UTF-16 units from 0, and the end is not included.
///
/// A negative end counts backwards: 0 to -3 is the last three characters, and -1 to -4 the three
/// before the last.
///
/// # Differences from Hop
///
/// - A cut through a character of two units, such as an emoji, leaves it whole in the part in which
///   it starts. Hop writes a question mark for each half.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct StringCut {
    /// The cuts. Each sees the incoming value.
    #[serde(rename = "fields/field")]
    cuts: Vec<Cut>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Cut {
    /// The String field to cut.
    #[schemars(extend("inject" = "FIELD_IN_STREAM"))]
    in_stream_name: String,
    /// A new field for the result. If it is empty, the field is changed in place.
    #[schemars(extend("inject" = "FIELD_OUT_STREAM"))]
    out_stream_name: String,
    /// Where the part starts.
    #[schemars(extend("inject" = "CUT_FROM"))]
    cut_from: String,
    /// Where the part ends.
    #[schemars(extend("inject" = "CUT_TO"))]
    cut_to: String,
}

impl Transform for StringCut {
    fn plan(&self, cx: &PlanContext) -> Result<Step> {
        let mut rewrites = Rewrites::new(cx);
        for line in &self.cuts {
            let [from, to] = [&line.cut_from, &line.cut_to]
                .map(|place| cx.resolve(place).parse::<i32>().unwrap_or(0));
            rewrites.add(
                &line.in_stream_name,
                &line.out_stream_name,
                NEW_FIELD_LENGTH,
                move |texts, _, _| {
                    let mut parts = Substrings::of(texts);
                    for (row, text) in texts.iter().enumerate() {
                        parts.push(row, text.and_then(|text| cut(text, from.into(), to.into())));
                    }
                    Ok(parts.finish())
                },
            )?;
        }
        Ok(rewrites.finish(Sees::Incoming, "StringCut001"))
    }
}

fn cut(text: &str, from: i64, to: i64) -> Option<&str> {
    let length = utf16_len(text) as i64;
    let (start, end) = match (from, to) {
        _ if length == 0 => return Some(text),
        (0.., 0..) if from > length || to < from => return None,
        (..0, ..0) if from < -length || from < to => return None,
        (0.., 1..) => (from, to),
        (..=0, ..0) => (length + to, length + from),
        _ => return Some(text),
    };
    let offset = |place: i64| {
        let place = place.clamp(0, length) as usize;
        if length as usize == text.len() { place } else { offset_of_unit(text, place) }
    };
    text.get(offset(start)..offset(end))
}

/// The offset of the first character that starts at or after a UTF-16 unit.
fn offset_of_unit(text: &str, unit: usize) -> usize {
    let mut units = 0;
    for (offset, c) in text.char_indices() {
        if units >= unit {
            return offset;
        }
        units += c.len_utf16();
    }
    text.len()
}
