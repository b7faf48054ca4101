//! What time zones are called, such as `CEST` and `Central European Summer Time`.

use std::collections::HashMap;
use std::sync::LazyLock;

use crate::digits::push_padded;
use crate::locale::find_row;
use crate::{Locale, Zone};

const ENGLISH: &str = include_str!("../data/zone-names.tsv");
const ABBREVIATIONS: &str = include_str!("../data/zone-abbreviations.tsv");

/// Long standard, short standard, long daylight and short daylight: the order in which Java tries them.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ZoneNames([&'static str; 4]);

impl ZoneNames {
    fn get(&self, daylight: bool, long: bool) -> &'static str {
        self.0[2 * usize::from(daylight) + usize::from(!long)]
    }

    /// Each name, and whether it is one for daylight saving time.
    pub fn iter(&self) -> impl Iterator<Item = (&'static str, bool)> {
        self.0.into_iter().zip([false, false, true, true])
    }
}

/// Each row's names, and the ids of the zones that share them.
fn rows() -> impl Iterator<Item = (ZoneNames, std::str::Split<'static, char>)> {
    ENGLISH.lines().map(|line| {
        let mut cells = line.split('\t');
        (ZoneNames(std::array::from_fn(|_| cells.next().unwrap_or_default())), cells)
    })
}

/// The number of the zone's row, and its English names. A zone such as `GMT+2` has none.
fn find(zone: Zone) -> Option<(usize, ZoneNames)> {
    static BY_ID: LazyLock<HashMap<&str, (usize, ZoneNames)>> = LazyLock::new(|| {
        rows()
            .enumerate()
            .flat_map(|(row, (names, ids))| ids.map(move |id| (id, (row, names))))
            .collect()
    });
    BY_ID.get(zone.name()?).copied()
}

pub(crate) fn english(zone: Zone) -> Option<ZoneNames> {
    find(zone).map(|(_, names)| names)
}

/// The locale's own short names for standard and daylight time, by row.
fn abbreviations(locale: Locale) -> HashMap<usize, (&'static str, &'static str)> {
    let cells = find_row(ABBREVIATIONS, locale.names_key()).unwrap_or_default().split('\t');
    cells
        .filter_map(|cell| cell.split_once('='))
        .filter_map(|(row, names)| Some((row.parse().ok()?, names.split_once('=')?)))
        .collect()
}

/// Appends what the zone is called at an instant; without `names`, a text such as `GMT+02:00`.
pub(crate) fn write(
    zone: Zone,
    names: Option<ZoneNames>,
    millis: i64,
    long: bool,
    out: &mut Vec<u8>,
) {
    match names {
        Some(names) => {
            out.extend_from_slice(names.get(zone.is_daylight_at(millis), long).as_bytes())
        }
        None => {
            out.extend_from_slice(b"GMT");
            write_offset(zone.offset_at(millis), Some(":"), out);
        }
    }
}

/// Appends a sign and hours, and with a separator also minutes.
pub(crate) fn write_offset(offset: i32, separator: Option<&str>, out: &mut Vec<u8>) {
    let minutes = offset / 60_000;
    out.push(if minutes < 0 { b'-' } else { b'+' });
    push_padded((minutes.unsigned_abs() / 60).into(), 2, out);
    if let Some(separator) = separator {
        out.extend_from_slice(separator.as_bytes());
        push_padded((minutes.unsigned_abs() % 60).into(), 2, out);
    }
}

/// The names that a date mask knows.
#[derive(Clone, Debug, Default)]
pub(crate) struct KnownZones {
    /// Those of the mask's zone, unless it has none.
    pub own: Option<ZoneNames>,
    /// Where a name is looked for: the mask's zone, the system's, and then all others.
    pub search_order: Vec<(Zone, ZoneNames)>,
}

impl KnownZones {
    pub fn new(zone: Zone, locale: Locale) -> Self {
        let abbreviations = abbreviations(locale);
        let names_of = |zone| {
            let (row, ZoneNames(mut names)) = find(zone)?;
            if let Some(short) = abbreviations.get(&row) {
                (names[1], names[3]) = *short;
            }
            Some(ZoneNames(names))
        };
        let others = rows().filter_map(|(_, mut ids)| ids.find_map(|id| Zone::parse(id).ok()));
        let zones = [zone, Zone::system()].into_iter().chain(others);
        Self {
            own: names_of(zone),
            search_order: zones.filter_map(|zone| Some((zone, names_of(zone)?))).collect(),
        }
    }
}
