//! Java 21's number and date masks, and the values that they work on.
//!
//! A mask is compiled once and then applied to many values. Compiling picks a fast path for the
//! common shapes; an exact general path stands behind it. Both are tested against the JDK.
//!
//! | Here | In Java |
//! | --- | --- |
//! | [`NumberMask`] | `DecimalFormat` |
//! | [`DateMask`], [`TimestampMask`] | `SimpleDateFormat` |
//! | [`Decimal`], [`Rounding`] | `BigDecimal`, `RoundingMode` |
//! | [`Locale`], [`Zone`], [`Civil`] | `Locale`, `TimeZone`, `GregorianCalendar` |
//! | [`JavaRegex`] | `Pattern` |
//! | [`java`] | `toString` and `valueOf` of doubles, dates and timestamps |
//!
//! Everything that writes appends UTF-8 to a `Vec<u8>`.

mod calendar;
mod date;
mod decimal;
mod digits;
mod error;
pub mod java;
mod java_random;
mod java_regex;
mod locale;
mod number;
mod rounding;
mod spelling;
mod zone;
mod zone_names;

pub use calendar::{Civil, WeekRule};
pub use date::{DateMask, TimestampMask};
pub use decimal::{Decimal, Short};
pub use error::{DecimalError, MaskError};
pub use java_random::JavaRandom;
pub use java_regex::{Captures, JavaRegex, RegexError, RegexFlags, Replacement};
pub use locale::{DateNames, Locale, NumberSymbols};
pub use number::{NumberMask, Parsed};
pub use rounding::Rounding;
pub use spelling::Spelling;
pub use zone::Zone;
