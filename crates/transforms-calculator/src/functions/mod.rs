//! Picks the code for each function.

mod arithmetic;
mod dates;
mod files;
mod numeric;
mod rounding;
mod texts;

use arrow::compute::kernels::zip::zip;
use arrow::compute::{is_not_null, nullif};
use penstock_core::{Code, Result};
use penstock_hop_values::{Converter, Value, ValueType};
use penstock_masks::{Civil, WeekRule};

use crate::Checksum;
use crate::function::Function;
use crate::program::{Call, Program, Read};
use crate::text::{self, Phonetic};
use dates::{DAY, HOUR, MINUTE, SECOND};

pub fn compile(call: &Call) -> Result<Program> {
    use Function::*;
    let function = call.calculation.function;
    let rules = call.cx.rules();
    let (zone, week) = (rules.zone, rules.locale.week_rule());
    Ok(match function {
        None => repeated(Value::Null, call.target.kind),
        Constant => constant(call)?,
        CopyField => Program::new(&[Read::Unchanged], call.a.kind, |rows| rows.operand(0).cloned()),
        Nvl => first_not_null(call)?,

        Add | Add3 | Subtract | Multiply | Divide | Square | SquareRoot | Percent1 | Percent2
        | Percent3 | Combination1 | Combination2 | Remainder | Abs | Round1 | Ceil | Floor => {
            arithmetic::compile(function, call)?
        }
        Round2 | RoundStd1 | RoundStd2 | RoundCustom1 | RoundCustom2 => {
            rounding::compile(function, call)?
        }

        AddMonths => dates::add_months(zone),
        AddDays => dates::add(move |date, days| zone.add_days(date, days)),
        AddHours => dates::add(|date, hours| date.wrapping_add(hours * HOUR)),
        AddMinutes => dates::add(|date, minutes| date.wrapping_add(minutes * MINUTE)),
        AddSeconds => dates::add(|date, seconds| date.wrapping_add(seconds * SECOND)),
        AddTimeToDate => dates::add_time(rules.locale),
        RemoveTimeFromDate => dates::change(zone, |at| Civil::date(at.year, at.month, at.day)),
        FirstDayOfMonth => dates::change(zone, |at| Civil { day: 1, ..at }),
        LastDayOfMonth => dates::change(zone, |at| Civil { day: at.days_in_month(), ..at }),
        YearOfDate => dates::part(zone, |at| at.year_of_era()),
        QuarterOfDate => dates::part(zone, |at| (at.month + 2) / 3),
        MonthOfDate => dates::part(zone, |at| at.month),
        DayOfYear => dates::part(zone, |at| at.day_of_year()),
        DayOfMonth => dates::part(zone, |at| at.day),
        DayOfWeek => dates::part(zone, |at| at.day_of_week()),
        WeekOfYear => dates::part(zone, move |at| at.week_of_year(week)),
        WeekOfYearIso8601 => dates::part(zone, |at| at.week_of_year(WeekRule::ISO)),
        YearOfDateIso8601 => dates::part(zone, |at| at.week_year(WeekRule::ISO)),
        HourOfDay => dates::part(call.a.time_zone.unwrap_or(zone), |at| at.hour),
        MinuteOfHour => dates::part(zone, |at| at.minute),
        SecondOfMinute => dates::part(zone, |at| at.second),
        DateDiff => dates::difference::<DAY>(zone),
        DateDiffHr => dates::difference::<HOUR>(zone),
        DateDiffMn => dates::difference::<MINUTE>(zone),
        DateDiffSec => dates::difference::<SECOND>(zone),
        DateDiffMsec => dates::difference::<1>(zone),
        DateWorkingDiff => dates::working_days(zone),
        DateToJdeJulian => dates::to_jde(zone),
        JdeJulianToDate => dates::from_jde(zone),

        UpperCase => texts::column(text::upper_column),
        LowerCase => texts::column(text::lower_column),
        InitCap => texts::edit(text::init_cap),
        StringLen => texts::length(),
        RemoveCr => texts::edit(text::remove::<'\r'>),
        RemoveLf => texts::edit(text::remove::<'\n'>),
        RemoveCrlf => texts::edit(text::remove_line_ends),
        RemoveTab => texts::edit(text::remove::<'\t'>),
        GetOnlyDigits => texts::edit_unless_empty(text::keep_digits),
        RemoveDigits => texts::edit_unless_empty(text::remove_digits),
        SubstituteVariable => texts::resolve(call.cx.variables().clone()),
        MaskXml => texts::edit(text::escape_xml),
        UnescapeXml => texts::edit(text::unescape_xml),
        EscapeHtml => texts::edit(text::escape_html),
        UnescapeHtml => texts::edit(text::unescape_html),
        EscapeSql => texts::edit(text::escape_sql),
        UseCdata => texts::edit(text::wrap_in_cdata),
        CheckXmlWellFormed => texts::is_xml(call),
        ByteToHexEncode => texts::to_hex(text::bytes_to_hex),
        CharToHexEncode => texts::to_hex(text::chars_to_hex),
        HexToByteDecode => texts::from_hex(2),
        HexToCharDecode => texts::from_hex(4),
        Base64Encode => texts::to_base64(call, false),
        Base64EncodePadded => texts::to_base64(call, true),
        Base64Decode => texts::from_base64(call)?,
        UrlEncode => texts::edit(text::url_encode),
        UrlDecode => texts::url_decode(),
        Soundex => texts::phonetic(Phonetic::Soundex),
        RefinedSoundex => texts::phonetic(Phonetic::RefinedSoundex),
        Metaphone => texts::phonetic(Phonetic::Metaphone),
        DoubleMetaphone => texts::phonetic(Phonetic::DoubleMetaphone),
        LevenshteinDistance => texts::levenshtein(),
        DamerauLevenshtein => texts::damerau_levenshtein(),
        NeedlemanWunsh => texts::needleman_wunsch(),
        Jaro => texts::similarity(text::jaro),
        JaroWinkler => texts::similarity(text::jaro_winkler),

        Crc32 => files::checksum(call, Checksum::Crc32),
        Adler32 => files::checksum(call, Checksum::Adler32),
        Md5 => files::checksum(call, Checksum::Md5),
        Sha1 => files::checksum(call, Checksum::Sha1),
        Sha256 => files::checksum(call, Checksum::Sha256),
        Sha384 => files::checksum(call, Checksum::Sha384),
        Sha512 => files::checksum(call, Checksum::Sha512),
        LoadFileContentBinary => files::content(call),
        CheckXmlFileWellFormed => files::is_xml(call),
        GetFileEncoding => files::encoding(call),
    })
}

fn repeated(value: Value, kind: ValueType) -> Program {
    Program::new(&[], kind, move |rows| value.repeat(kind, rows.len))
}

fn constant(call: &Call) -> Result<Program> {
    let text = call.calculation.field(ValueType::String);
    let value = Converter::new(call.cx.rules(), &text, call.target)?
        .convert_value(&Value::String(call.calculation.a.as_str().into()))
        .map_err(|error| error.with_code(Code::FailsOnFirstRow))?;
    Ok(repeated(value, call.target.kind))
}

/// B is converted only where it is needed, as it may not convert elsewhere.
fn first_not_null(call: &Call) -> Result<Program> {
    let kind = call.a.kind;
    let converter = Converter::to_type(call.cx.rules(), call.b, kind)?;
    let program = Program::new(&[Read::As(kind), Read::Unchanged], kind, move |rows| {
        let a = rows.operand(0)?;
        let has_a = is_not_null(a)?;
        let b = converter.convert(&nullif(rows.operand(1)?, &has_a)?, rows.failures)?;
        Ok(zip(&has_a, a, &b)?)
    });
    Ok(Program { can_fail: kind != call.b.kind, ..program })
}
