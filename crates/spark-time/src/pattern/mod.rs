//! The patterns of `java.time`, as far as Spark allows them.

mod compile;
mod parse;
mod resolve;
mod write;
mod zone;

use std::sync::LazyLock;

use penstock_core::Result;
use penstock_masks::{DateNames, Locale};

pub use self::resolve::Parsed;
pub use self::write::Moment;
use self::zone::OffsetStyle;

/// Compiled once, and then used for any number of values.
#[derive(Clone, Debug)]
pub struct Pattern {
    text: String,
    items: Vec<Item>,
}

impl Pattern {
    pub fn for_formatting(text: &str) -> Result<Self> {
        Ok(Self { text: text.to_owned(), items: compile::compile(text, false)? })
    }

    pub fn for_parsing(text: &str) -> Result<Self> {
        Ok(Self { text: text.to_owned(), items: compile::compile(text, true)? })
    }
}

#[derive(Clone, Debug)]
enum Item {
    Literal(String),
    Number(Number),
    /// A value's name, and whether it is the long one.
    Name(Unit, bool),
    Offset(OffsetStyle),
    ZoneId,
    ZoneName {
        is_long: bool,
    },
    Optional(Vec<Item>),
}

#[derive(Clone, Copy, Debug)]
struct Number {
    unit: Unit,
    /// The least and the most digits.
    least: usize,
    most: usize,
    style: Style,
    /// How many digits it leaves to the numbers of fixed width that follow at once.
    reserved: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Style {
    Unsigned,
    Signed,
    /// It has a plus if it has more than the least digits.
    PlusIfWide,
    /// The last two digits of a year from 2000 on.
    Century,
    /// The digits after the point.
    Fraction,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Unit {
    Era,
    YearOfEra,
    Year,
    Quarter,
    Month,
    Day,
    DayOfYear,
    /// The day's place among the seven that it belongs to, counted from the first of the month.
    AlignedDay,
    Weekday,
    JulianDay,
    HalfDay,
    Hour,
    /// From 1 to 24.
    ClockHour,
    HourOfHalf,
    /// From 1 to 12.
    ClockHourOfHalf,
    Minute,
    Second,
    Nanosecond,
}

/// The modified Julian day of 1 January 1970.
const JULIAN_EPOCH: i64 = 40_587;

static ENGLISH: LazyLock<DateNames> = LazyLock::new(|| Locale::US.date_names());

impl Unit {
    const COUNT: usize = Self::Nanosecond as usize + 1;

    /// The names of its values, and the value of the first.
    fn names(self, is_long: bool) -> (&'static [&'static str], i64) {
        match (self, is_long) {
            (Self::Era, false) => (&["BC", "AD"], 0),
            (Self::Era, true) => (&["Before Christ", "Anno Domini"], 0),
            (Self::Quarter, false) => (&["Q1", "Q2", "Q3", "Q4"], 1),
            (Self::Quarter, true) => {
                (&["1st quarter", "2nd quarter", "3rd quarter", "4th quarter"], 1)
            }
            (Self::Month, false) => (&ENGLISH.short_months, 1),
            (Self::Month, true) => (&ENGLISH.months, 1),
            (Self::Weekday, false) => (&ENGLISH.short_weekdays, 0),
            (Self::Weekday, true) => (&ENGLISH.weekdays, 0),
            _ => (&["AM", "PM"], 0),
        }
    }
}
