//! The Calculator's functions, by Hop's codes.

use penstock_hop_values::ValueType;
use schemars::JsonSchema;
use serde::Deserialize;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum Function {
    /// Always null.
    #[default]
    #[serde(alias = "-")]
    None,
    /// The text in A itself.
    Constant,
    /// A.
    #[serde(alias = "COPY_OF_FIELD")]
    CopyField,
    /// A + B.
    Add,
    /// A - B; between dates, in milliseconds.
    Subtract,
    /// A * B; a text times a number repeats it.
    Multiply,
    /// A / B.
    Divide,
    /// A * A.
    Square,
    /// The square root of A.
    SquareRoot,
    /// 100 * A / B.
    #[serde(rename = "PERCENT_1")]
    Percent1,
    /// A - A * B / 100.
    #[serde(rename = "PERCENT_2")]
    Percent2,
    /// A + A * B / 100.
    #[serde(rename = "PERCENT_3")]
    Percent3,
    /// A + B * C.
    #[serde(rename = "COMBINATION_1")]
    Combination1,
    /// The square root of A * A + B * B.
    #[serde(rename = "COMBINATION_2")]
    Combination2,
    /// A + B + C.
    Add3,
    /// The remainder of A / B, both converted to the result's type.
    Remainder,
    /// A without its sign.
    Abs,
    /// A rounded, halves upwards.
    #[serde(rename = "ROUND_1")]
    Round1,
    /// A rounded to B decimals, halves upwards.
    #[serde(rename = "ROUND_2")]
    Round2,
    /// A rounded, halves away from zero.
    #[serde(rename = "ROUND_STD_1")]
    RoundStd1,
    /// A rounded to B decimals, halves away from zero.
    #[serde(rename = "ROUND_STD_2")]
    RoundStd2,
    /// A rounded in Java's rounding mode number B.
    #[serde(rename = "ROUND_CUSTOM_1")]
    RoundCustom1,
    /// A rounded to B decimals in Java's rounding mode number C.
    #[serde(rename = "ROUND_CUSTOM_2")]
    RoundCustom2,
    /// A rounded upwards.
    Ceil,
    /// A rounded downwards.
    Floor,
    /// A, or B if A is null.
    Nvl,
    /// Date A plus B months.
    AddMonths,
    /// Date A plus B days.
    AddDays,
    /// Date A plus B hours.
    AddHours,
    /// Date A plus B minutes.
    AddMinutes,
    /// Date A plus B seconds.
    AddSeconds,
    /// Date A plus the time in text B, whose mask is C or `HH:mm:ss`.
    AddTimeToDate,
    /// The start of the day of A.
    RemoveTimeFromDate,
    /// The first day of the month of A, at the same time of day.
    FirstDayOfMonth,
    /// The last day of the month of A, at the same time of day.
    LastDayOfMonth,
    /// The year of A.
    YearOfDate,
    /// The quarter of A.
    QuarterOfDate,
    /// The month of A.
    MonthOfDate,
    /// The day of the year of A.
    DayOfYear,
    /// The day of the month of A.
    DayOfMonth,
    /// The weekday of A, from 1 for Sunday.
    DayOfWeek,
    /// The week of A, as the locale counts.
    WeekOfYear,
    /// The ISO 8601 week of A.
    WeekOfYearIso8601,
    /// The year of the ISO 8601 week of A.
    YearOfDateIso8601,
    /// The hour of A, in the field's time zone.
    HourOfDay,
    /// The minute of A.
    MinuteOfHour,
    /// The second of A.
    SecondOfMinute,
    /// A - B in whole days.
    DateDiff,
    /// A - B in whole hours.
    DateDiffHr,
    /// A - B in whole minutes.
    DateDiffMn,
    /// A - B in whole seconds.
    DateDiffSec,
    /// A - B in milliseconds.
    DateDiffMsec,
    /// The days from B to A, both included, without Saturdays and Sundays.
    DateWorkingDiff,
    /// A as a JD Edwards date: the years since 1900, then three digits for the day of the year.
    DateToJdeJulian,
    /// The start of the day that the JD Edwards date A stands for.
    JdeJulianToDate,
    /// A in capitals.
    UpperCase,
    /// A in small letters.
    LowerCase,
    /// A with a capital at the start of each word.
    #[serde(alias = "INITCAP")]
    InitCap,
    /// The length of A in UTF-16 units; 0 for null.
    StringLen,
    /// A without carriage returns.
    RemoveCr,
    /// A without line feeds.
    RemoveLf,
    /// A without carriage returns and line feeds.
    RemoveCrlf,
    /// A without tabs.
    RemoveTab,
    /// The digits of A.
    GetOnlyDigits,
    /// A without digits.
    RemoveDigits,
    /// A with its variables resolved.
    SubstituteVariable,
    /// A escaped for XML.
    MaskXml,
    /// A with its XML entities decoded.
    UnescapeXml,
    /// A escaped for HTML.
    EscapeHtml,
    /// A with its HTML entities decoded.
    UnescapeHtml,
    /// A with its apostrophes doubled.
    EscapeSql,
    /// A in a CDATA section.
    UseCdata,
    /// Whether A is an XML document.
    CheckXmlWellFormed,
    /// Two hexadecimal digits for each character of A.
    ByteToHexEncode,
    /// A character for each two hexadecimal digits of A.
    HexToByteDecode,
    /// Four hexadecimal digits for each character of A.
    CharToHexEncode,
    /// A character for each four hexadecimal digits of A.
    HexToCharDecode,
    /// A in Base64, without padding.
    Base64Encode,
    /// A in Base64.
    Base64EncodePadded,
    /// What the Base64 in A stands for.
    Base64Decode,
    /// A encoded as in a web form.
    UrlEncode,
    /// A decoded as from a web form; null if it is malformed.
    UrlDecode,
    /// The Soundex code of A.
    Soundex,
    /// The refined Soundex code of A.
    RefinedSoundex,
    /// The Metaphone code of A.
    Metaphone,
    /// The first Double Metaphone code of A.
    DoubleMetaphone,
    /// The edits between A and B.
    LevenshteinDistance,
    /// The edits between A and B, with a swap as one.
    DamerauLevenshtein,
    /// Minus the edits between A and B, whatever their case.
    #[serde(alias = "NEEDLEMAN_WUNSCH")]
    NeedlemanWunsh,
    /// The Jaro similarity of A and B.
    Jaro,
    /// The Jaro-Winkler similarity of A and B.
    JaroWinkler,
    /// The CRC-32 of file A.
    Crc32,
    /// The Adler-32 of file A.
    Adler32,
    /// The MD5 of file A.
    Md5,
    /// The SHA-1 of file A.
    Sha1,
    /// The SHA-256 of file A.
    Sha256,
    /// The SHA-384 of file A.
    Sha384,
    /// The SHA-512 of file A.
    Sha512,
    /// The bytes of file A.
    LoadFileContentBinary,
    /// Whether file A is an XML document.
    CheckXmlFileWellFormed,
    /// A guess at the encoding of file A.
    GetFileEncoding,
}

impl Function {
    /// The result's type when a calculation names none.
    pub fn default_type(self) -> ValueType {
        use Function::*;
        match self {
            None | CopyField | Nvl => ValueType::None,
            Add | Subtract | Multiply | Divide | Square | SquareRoot | Percent1 | Percent2
            | Percent3 | Combination1 | Combination2 | Add3 | Remainder | Round2 | RoundStd2
            | RoundCustom1 | RoundCustom2 | Jaro | JaroWinkler => ValueType::Number,
            Abs | Round1 | RoundStd1 | Ceil | Floor | YearOfDate | QuarterOfDate | MonthOfDate
            | DayOfYear | DayOfMonth | DayOfWeek | WeekOfYear | WeekOfYearIso8601
            | YearOfDateIso8601 | HourOfDay | MinuteOfHour | SecondOfMinute | DateDiff
            | DateDiffHr | DateDiffMn | DateDiffSec | DateDiffMsec | DateWorkingDiff
            | DateToJdeJulian | StringLen | LevenshteinDistance | DamerauLevenshtein
            | NeedlemanWunsh | Crc32 | Adler32 => ValueType::Integer,
            AddMonths | AddDays | AddHours | AddMinutes | AddSeconds | AddTimeToDate
            | RemoveTimeFromDate | FirstDayOfMonth | LastDayOfMonth | JdeJulianToDate => {
                ValueType::Date
            }
            CheckXmlWellFormed | CheckXmlFileWellFormed => ValueType::Boolean,
            LoadFileContentBinary => ValueType::Binary,
            _ => ValueType::String,
        }
    }
}
