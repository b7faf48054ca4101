//! The parts of Java's library that the prelude cannot do in JavaScript.

use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::{STANDARD, STANDARD_NO_PAD};
use penstock_core::{Error, Result};
use penstock_files::charset::Charset;
use penstock_hop_values::{Field, Value, ValueType, text};
use penstock_masks::{Civil, java};

use super::{Call, Native, Reply, dates, native};

pub(super) const INTERNAL: &[Native] = &[
    native("equalsIgnoreCase", 2..=2, |c| {
        c.reply(text::equals_ignore_case(&c.text(0)?, &c.text(1)?))
    }),
    native("hashCode", 1..=1, |c| c.reply(text::hash_code(&c.text(0)?))),
    native("javaTrim", 1..=1, |c| c.reply(text::java_trim(&c.text(0)?))),
    native("replaceFirst", 3..=3, |c| {
        let (text, regex) = (c.text(0)?, c.env.regex(&c.text(1)?)?);
        c.reply(&*regex.replace_first(&text, &c.text(2)?).map_err(Error::bad_value)?)
    }),
    native("split", 3..=3, |c| {
        let (text, regex) = (c.text(0)?, c.env.regex(&c.text(1)?)?);
        c.reply(regex.split(&text, c.truncated(2)? as i32).map_err(Error::bad_value)?)
    }),
    native("encode", 2..=2, |c| {
        let mut bytes = Vec::new();
        Charset::named(&c.text(1)?)?.encode(&c.text(0)?, &mut bytes);
        c.js.plain(&Value::Binary(bytes))
    }),
    native("decodeBytes", 2..=2, |c| c.reply(&*Charset::named(&c.text(1)?)?.decode(&bytes(c)?))),
    native("toBase64", 1..=1, |c| c.reply(STANDARD.encode(bytes(c)?))),
    native("fromBase64", 1..=1, |c| {
        let bytes = STANDARD_NO_PAD.decode(c.text(0)?.trim_end_matches('='));
        c.js.plain(&Value::Binary(bytes.map_err(Error::bad_value)?))
    }),
    native("doubleText", 1..=1, |c| c.reply(java::double_to_string(c.number(0)?))),
    native("parseDouble", 1..=1, |c| c.reply_or_null(java::parse_double(&c.text(0)?))),
    native("dateParts", 1..=1, |c| {
        let date = dates::civil(c, 0)?;
        let Civil { year, month, day, hour, minute, second, .. } = date;
        c.reply(vec![year - 1900, month - 1, day, hour, minute, second, date.day_of_week() - 1])
    }),
    native("dateOfParts", 6..=6, date_of_parts),
    native("dateText", 2..=2, |c| {
        let field = Field::new(
            "date",
            if c.js.is_truthy(&c.get(1))? { ValueType::Timestamp } else { ValueType::Date },
        );
        c.reply(c.js.result(&c.get(0), &field)?.to_java_string(c.env.rules.zone))
    }),
    native("formatDate", 4..=4, |c| c.reply(dates::formatted(&*dates::mask(c, true)?, c.date(0)?))),
    native("parseDate", 5..=5, |c| {
        let mask = dates::mask(c, c.js.is_truthy(&c.get(4))?)?;
        c.reply_date(dates::parsed(&mask, &c.text(0)?)?)
    }),
    native("randomUuid", 0..=0, |c| c.reply(uuid::Uuid::new_v4().to_string())),
    native("getenv", 1..=1, |c| {
        let name = c.text(0)?;
        c.reply_or_null(
            std::env::vars_os()
                .find(|(known, _)| *known == *name)
                .and_then(|(_, value)| value.into_string().ok()),
        )
    }),
    native("sleep", 1..=1, |c| {
        c.reply(c.env.run.sleep(Duration::from_millis(c.number(0)? as u64))?)
    }),
];

fn bytes(call: &Call) -> Result<Vec<u8>> {
    call.js
        .bytes(&call.get(0))
        .ok_or_else(|| Error::bad_value("the argument is not an array of bytes"))
}

/// Takes the parts as `java.util.Date` counts them.
fn date_of_parts<'js>(call: &Call<'_, 'js>) -> Reply<'js> {
    const LARGEST_PART: i64 = 100_000_000;
    let part =
        |index| Ok::<_, Error>(call.truncated(index)?.clamp(-LARGEST_PART, LARGEST_PART) as i32);
    let day = Civil::date(part(0)? + 1900, part(1)? + 1, part(2)?);
    let date = Civil { hour: part(3)?, minute: part(4)?, second: part(5)?, ..day };
    call.reply(date.to_millis(call.env.rules.zone))
}
