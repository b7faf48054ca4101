//! Seeded values, with more of the awkward ones than chance would give.

use penstock_masks::{Civil, Decimal, Locale, Rounding, Zone};

const LOCALES: &str = include_str!("../../data/locales.tsv");

/// Zones whose history is the same in all recent versions of the time zone database.
const ZONES: [&str; 14] = [
    "UTC",
    "GMT",
    "GMT+2",
    "GMT-03:30",
    "Etc/GMT+5",
    "PST",
    "America/New_York",
    "America/Sao_Paulo",
    "Europe/Berlin",
    "Europe/London",
    "Europe/Moscow",
    "Asia/Kolkata",
    "Asia/Tokyo",
    "Australia/Lord_Howe",
];

pub struct Random(u64);

impl Random {
    pub fn new(seed: u64) -> Self {
        Self(seed)
    }

    /// SplitMix64.
    pub fn bits(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9E37_79B9_7F4A_7C15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94D0_49BB_1331_11EB);
        mixed ^ (mixed >> 31)
    }

    /// Both ends are included.
    pub fn between(&mut self, low: i64, high: i64) -> i64 {
        low + (self.bits() % (high - low + 1) as u64) as i64
    }

    pub fn one_in(&mut self, count: u64) -> bool {
        self.bits().is_multiple_of(count)
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.bits() as usize % choices.len()]
    }

    pub fn text(&mut self, alphabet: &str, max_len: i64) -> String {
        let alphabet: Vec<char> = alphabet.chars().collect();
        (0..self.between(0, max_len)).map(|_| self.pick(&alphabet)).collect()
    }

    /// The text with one character dropped, added or replaced.
    pub fn damage(&mut self, text: &str, alphabet: &str) -> String {
        let mut chars: Vec<char> = text.chars().collect();
        let start = self.between(0, chars.len() as i64) as usize;
        let end = chars.len().min(start + self.between(0, 1) as usize);
        chars.splice(start..end, self.text(alphabet, 1).chars());
        chars.into_iter().collect()
    }

    pub fn long(&mut self) -> i64 {
        match self.between(0, 9) {
            0 => self.pick(&[0, 1, -1, 5, 125, 995, -1000, i64::MIN, i64::MAX]),
            _ => self.bits() as i64 >> self.between(0, 62),
        }
    }

    pub fn double(&mut self) -> f64 {
        match self.between(0, 9) {
            0 => self.pick(&[
                0.0,
                -0.0,
                0.5,
                0.05,
                0.005,
                -0.0005,
                0.35,
                1e7,
                0.001,
                2e23,
                f64::MAX,
                f64::NAN,
                f64::INFINITY,
                -f64::INFINITY,
            ]),
            1 => f64::from_bits(self.bits()),
            2 => self.long() as f64,
            3 => self.long() as f64 / self.between(1, 999) as f64,
            4 => self.between(-9999, 9999) as f64 / 8.0,
            5 => format!("{}e{}", self.between(-999, 999), self.between(-12, 30)).parse().unwrap(),
            _ => format!(
                "{}{}5e-{}",
                self.pick(&["", "-"]),
                self.text("0123456789999", 9),
                self.between(0, 7)
            )
            .parse()
            .unwrap(),
        }
    }

    pub fn decimal(&mut self) -> Decimal {
        let (alphabet, len) = (
            self.pick(&["0123456789", "0123456789", "0059", "9"]),
            self.pick(&[1, 3, 3, 8, 20, 42, 70]),
        );
        let scale = if self.one_in(6) { self.between(-30, 150) } else { self.between(-1, 6) };
        format!("{}0{}E{}", self.pick(&["", "-"]), self.text(alphabet, len), -scale)
            .parse()
            .unwrap()
    }

    pub fn rounding(&mut self) -> (&'static str, Rounding) {
        let name = self.pick(&[
            "UP",
            "DOWN",
            "CEILING",
            "FLOOR",
            "HALF_UP",
            "HALF_DOWN",
            "HALF_EVEN",
            "HALF_EVEN",
            "UNNECESSARY",
        ]);
        (name, Rounding::from_name(name).unwrap())
    }

    pub fn locale(&mut self) -> Locale {
        match self.between(0, 3) {
            0 => {
                Locale::parse(self.pick(&[
                    "de_DE", "fr_FR", "en_GB", "pt_BR", "ru_RU", "sv_SE", "tr_TR", "ja_JP",
                ]))
                .unwrap()
            }
            1 => self.pick(all_locales()),
            _ => Locale::US,
        }
    }

    pub fn zone(&mut self) -> (&'static str, Zone) {
        let id = self.pick(&ZONES);
        (id, Zone::parse(id).unwrap())
    }

    pub fn instant(&mut self) -> i64 {
        let (years, month, day) = match self.between(0, 9) {
            0 => ((-50, 3000), self.between(1, 12), self.between(1, 31)),
            1 => ((1880, 2150), self.between(1, 12), self.between(1, 31)),
            2 => ((1990, 2040), 12, self.between(25, 38)),
            // Sundays on which the clocks change in America and in Europe.
            3 | 4 => self.pick(&[
                ((2024, 2024), 3, 10),
                ((2024, 2024), 3, 31),
                ((2024, 2024), 10, 27),
                ((2024, 2024), 11, 3),
            ]),
            _ => ((1960, 2040), self.between(1, 12), self.between(1, 31)),
        };
        let date = Civil::date(self.between(years.0, years.1) as i32, month as i32, day as i32);
        let time = self.pick(&[10 * 3_600_000, 86_399_999]);
        date.to_millis(Zone::UTC) + self.between(0, time)
    }
}

pub fn all_locales() -> &'static [Locale] {
    static ALL: std::sync::OnceLock<Vec<Locale>> = std::sync::OnceLock::new();
    ALL.get_or_init(|| {
        LOCALES.lines().map(|row| Locale::parse(row.split('\t').next().unwrap()).unwrap()).collect()
    })
}
