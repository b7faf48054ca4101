//! Locales, from the Unicode CLDR data of Java 21. `data/README.md` describes the tables.

use std::fmt;
use std::sync::OnceLock;

use crate::{MaskError, WeekRule};

const LOCALES: &str = include_str!("../data/locales.tsv");
const NAMES: &str = include_str!("../data/date-names.tsv");

/// A language, perhaps with a region.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Locale {
    id: &'static str,
    week: WeekRule,
}

/// The characters that a number mask reads and writes: Java's `DecimalFormatSymbols`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct NumberSymbols {
    pub decimal: char,
    pub grouping: char,
    /// Takes the place of `decimal` in a mask with a currency sign.
    pub monetary_decimal: char,
    /// Takes the place of `grouping` in a mask with a currency sign.
    pub monetary_grouping: char,
    /// What `¤` stands for.
    pub currency: String,
    /// What `¤¤` stands for.
    pub currency_code: &'static str,
    pub minus: &'static str,
    pub percent: &'static str,
    pub per_mille: &'static str,
    pub exponent: &'static str,
    pub nan: &'static str,
    pub infinity: &'static str,
}

/// The words that a date mask reads and writes: Java's `DateFormatSymbols`.
#[derive(Clone, Debug)]
pub struct DateNames {
    pub months: [&'static str; 12],
    pub short_months: [&'static str; 12],
    /// For the letter `L`: the form that is used without a day.
    pub standalone_months: [&'static str; 12],
    pub short_standalone_months: [&'static str; 12],
    /// From Sunday.
    pub weekdays: [&'static str; 7],
    pub short_weekdays: [&'static str; 7],
    pub eras: [&'static str; 2],
    pub am_pm: [&'static str; 2],
}

/// The columns of `locales.tsv`.
#[derive(Clone, Copy)]
enum Column {
    FirstDay = 1,
    MinimalDays,
    Names,
    Decimal,
    Grouping,
    MonetaryDecimal,
    MonetaryGrouping,
    Currency,
    CurrencyCode,
    Minus,
    Percent,
    PerMille,
    Exponent,
    Nan,
    Infinity,
}

/// The line of `table` whose first column is `key`.
pub(crate) fn find_row(table: &'static str, key: &str) -> Option<&'static str> {
    table.lines().find(|line| line.strip_prefix(key).is_some_and(|rest| rest.starts_with('\t')))
}

fn cell(row: &'static str, column: Column) -> &'static str {
    row.split('\t').nth(column as usize).unwrap_or_default()
}

impl Locale {
    pub const US: Self = Self { id: "en_US", week: WeekRule { first_day: 1, minimal_days: 1 } };

    /// Reads `de_DE`, `de-DE` or `de`, in any letter case. An encoding or a variant after it is ignored.
    pub fn parse(id: &str) -> Result<Self, MaskError> {
        let mut parts = id.trim().split(['.', '@']).next().unwrap_or_default().split(['_', '-']);
        let language = parts.next().unwrap_or_default().to_ascii_lowercase();
        let language = match language.as_str() {
            "iw" => "he",
            "in" => "id",
            other => other,
        };
        let key = match parts.next() {
            None | Some("") => language.to_owned(),
            Some(region) => format!("{language}_{}", region.to_ascii_uppercase()),
        };
        find_row(LOCALES, &key)
            .and_then(Self::from_row)
            .ok_or_else(|| MaskError::UnknownLocale(id.to_owned()))
    }

    fn from_row(row: &'static str) -> Option<Self> {
        let number = |column| cell(row, column).parse().ok();
        let week = WeekRule {
            first_day: number(Column::FirstDay)?,
            minimal_days: number(Column::MinimalDays)?,
        };
        Some(Self { id: row.split('\t').next()?, week })
    }

    /// The locale that `LC_ALL`, `LC_CTYPE` or `LANG` names. Like a JVM, this is [`Locale::US`]
    /// for `C` and for a name that is not known.
    pub fn system() -> Self {
        static SYSTEM: OnceLock<Locale> = OnceLock::new();
        *SYSTEM.get_or_init(|| {
            let named = ["LC_ALL", "LC_CTYPE", "LANG"]
                .into_iter()
                .find_map(|name| std::env::var(name).ok().filter(|id| !id.is_empty()));
            named.and_then(|id| Self::parse(&id).ok()).unwrap_or(Self::US)
        })
    }

    /// Such as `de_DE`.
    pub fn id(self) -> &'static str {
        self.id
    }

    /// Such as `de`.
    pub fn language(self) -> &'static str {
        self.id.split('_').next().unwrap_or_default()
    }

    pub fn week_rule(self) -> WeekRule {
        self.week
    }

    fn row(self) -> &'static str {
        find_row(LOCALES, self.id).unwrap_or_default()
    }

    /// Looks the symbols up: call it once, not for each value.
    pub fn number_symbols(self) -> NumberSymbols {
        let row = self.row();
        let character = |column| cell(row, column).chars().next().unwrap_or_default();
        NumberSymbols {
            decimal: character(Column::Decimal),
            grouping: character(Column::Grouping),
            monetary_decimal: character(Column::MonetaryDecimal),
            monetary_grouping: character(Column::MonetaryGrouping),
            currency: cell(row, Column::Currency).to_owned(),
            currency_code: cell(row, Column::CurrencyCode),
            minus: cell(row, Column::Minus),
            percent: cell(row, Column::Percent),
            per_mille: cell(row, Column::PerMille),
            exponent: cell(row, Column::Exponent),
            nan: cell(row, Column::Nan),
            infinity: cell(row, Column::Infinity),
        }
    }

    /// Looks the names up: call it once, not for each value.
    pub fn date_names(self) -> DateNames {
        fn take<const N: usize>(
            cells: &mut impl Iterator<Item = &'static str>,
        ) -> [&'static str; N] {
            std::array::from_fn(|_| cells.next().unwrap_or_default())
        }
        let cells = &mut find_row(NAMES, self.names_key()).unwrap_or_default().split('\t').skip(1);
        DateNames {
            months: take(cells),
            short_months: take(cells),
            standalone_months: take(cells),
            short_standalone_months: take(cells),
            weekdays: take(cells),
            short_weekdays: take(cells),
            eras: take(cells),
            am_pm: take(cells),
        }
    }

    /// The locale under which the tables list the names that this one shares.
    pub(crate) fn names_key(self) -> &'static str {
        cell(self.row(), Column::Names)
    }
}

impl fmt::Display for Locale {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.id)
    }
}
