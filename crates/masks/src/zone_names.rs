//! What time zones are called, such as `CEST` and `Central European Summer Time`.

use std::collections::HashMap;
use std::sync::LazyLock;

use crate::locale::find_row;
use crate::{Locale, Zone};

const ENGLISH: &str = include_str!("../data/zone-names.tsv");
const ABBREVIATIONS: &str = include_str!("../data/zone-abbreviations.tsv");

/// Long standard, short standard, long daylight and short daylight: the order in which Java tries them.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ZoneNames([&'static str; 4]);

impl ZoneNames {
    pub fn get(&self, daylight: bool, long: bool) -> &'static str {
        self.0[2 * usize::from(daylight) + usize::from(!long)]
    }

    /// Each name, and whether it is one for daylight saving time.
    pub fn iter(&self) -> impl Iterator<Item = (&'static str, bool)> {
        self.0.into_iter().zip([false, false, true, true])
    }

    /// With the abbreviations that a row of `zone-abbreviations.tsv` has in place of the English ones.
    fn localized(self, abbreviations: &'static str) -> Self {
        let [standard, short_standard, daylight, short_daylight] = self.0;
        let short = |long: &str, english| {
            abbreviations
                .split('\t')
                .find_map(|cell| cell.strip_prefix(long)?.strip_prefix('='))
                .unwrap_or(english)
        };
        Self([standard, short(standard, short_standard), daylight, short(daylight, short_daylight)])
    }
}

/// Each set of names, with the ids of the zones that share it.
fn groups() -> impl Iterator<Item = (ZoneNames, std::str::Split<'static, char>)> {
    ENGLISH.lines().map(|line| {
        let mut cells = line.split('\t');
        (ZoneNames(std::array::from_fn(|_| cells.next().unwrap_or_default())), cells)
    })
}

pub(crate) fn english(zone: Zone) -> Option<ZoneNames> {
    static BY_ID: LazyLock<HashMap<&str, ZoneNames>> = LazyLock::new(|| {
        groups().flat_map(|(names, ids)| ids.map(move |id| (id, names))).collect()
    });
    BY_ID.get(zone.name()?).copied()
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
        let abbreviations = find_row(ABBREVIATIONS, locale.names_key()).unwrap_or_default();
        let preferred =
            [zone, Zone::system()].into_iter().filter_map(|zone| Some((zone, english(zone)?)));
        let others = groups()
            .filter_map(|(names, mut ids)| Some((ids.find_map(|id| Zone::parse(id).ok())?, names)));
        Self {
            own: english(zone).map(|names| names.localized(abbreviations)),
            search_order: preferred
                .chain(others)
                .map(|(zone, names)| (zone, names.localized(abbreviations)))
                .collect(),
        }
    }
}
