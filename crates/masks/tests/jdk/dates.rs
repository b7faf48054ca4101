//! Date masks against `SimpleDateFormat`, and zones against `TimeZone` and `GregorianCalendar`.

use penstock_masks::java::text_of;
use penstock_masks::{Civil, DateMask, Locale, MaskError, TimestampMask, Zone};

use crate::oracle::{Questions, REFERENCE};
use crate::random::Random;

const COMMON: [&str; 16] = [
    "yyyy-MM-dd",
    "yyyyMMdd",
    "yyyyMMddHHmmssSSS",
    "yyyy/MM/dd HH:mm:ss.SSS",
    "dd.MM.yyyy HH:mm",
    "HH:mm:ss",
    "M/d/yy h:mm a",
    "ddMMMyy",
    "MMMM",
    "EEEE, d MMMM yyyy G",
    "yyyy-MM-dd'T'HH:mm:ssXXX",
    "EEE MMM dd HH:mm:ss zzz yyyy",
    "yyyy-MM-dd HH:mm Z",
    "YYYY-MM-dd",
    "YYYY-'W'ww-u",
    "yyyyDDD",
];

fn pattern(random: &mut Random) -> String {
    if random.one_in(2) {
        return random.pick(&COMMON).to_owned();
    }
    if random.one_in(20) {
        return random.text("yMdXXb'' -", 6);
    }
    let field = |random: &mut Random| {
        let letter = random.pick(&"yyyMMMdddHHmsSGYLwWDFEEuakKhzZX".chars().collect::<Vec<_>>());
        let separator = random.pick(&["", " ", " ", "-", "/", ":", ", ", "'T'", "''", "年"]);
        letter.to_string().repeat(random.between(1, 4) as usize) + separator
    };
    (0..random.between(1, 6)).map(|_| field(random)).collect()
}

fn has_exponent(text: &str, locale: Locale) -> bool {
    text.split(locale.number_symbols().exponent)
        .skip(1)
        .any(|rest| rest.starts_with(|c: char| c.is_ascii_digit() || c == '-'))
}

pub fn ask(random: &mut Random, questions: &mut Questions) {
    for _ in 0..2000 {
        ask_about_mask(random, questions);
    }
    for _ in 0..1000 {
        let ((id, zone), millis, count) =
            (random.zone(), random.instant(), random.between(-40, 40));
        let sums = [
            zone.add_days(millis, count),
            zone.add_months(millis, count),
            zone.add_years(millis, count),
        ];
        questions.add(&[&"add", &id, &millis, &count], format!("{sums:?}"));
    }
    for _ in 0..300 {
        let custom = format!("GMT{}{}", random.pick(&["+", "-"]), random.text("0012359:", 5));
        let id = if random.one_in(3) {
            random.pick(&["EST", "CST", "IST", "BST", "AET", "US/Eastern", "utc", "Mars/Base"])
        } else {
            &custom
        };
        let millis = random.between(0, 2_000_000_000_000);
        let offset = Zone::parse(id).map(|zone| zone.offset_at(millis));
        // Java 17 reads some malformed ids.
        questions
            .add(&[&"zone", &id, &millis], offset.as_ref().unwrap_or(&0))
            .only_on(REFERENCE..=u32::MAX, offset.is_err());
    }
}

fn ask_about_mask(random: &mut Random, questions: &mut Questions) {
    let (pattern, locale, (zone_id, zone), lenient) =
        (pattern(random), random.locale(), random.zone(), random.one_in(2));
    let mut ask = |name: &str, argument: &str, answer: &str| {
        // Zone names and standalone months change between versions, and are not in the locale's description.
        let has_zone_name = pattern.contains('z');
        let unchecked_names =
            (has_zone_name || pattern.contains("LLL") || pattern == "MMMM") && locale != Locale::US;
        // The stated limit: other languages have their own `GMT-05:00`, and their own first `IST`.
        if has_zone_name
            && locale != Locale::US
            && (zone_id == "Etc/GMT+5" || argument.contains("IST"))
        {
            return;
        }
        let question =
            questions.add(&[&name, &pattern, &locale, &zone_id, &lenient, &argument], answer);
        question
            .in_locale(locale)
            .only_on(REFERENCE..=REFERENCE, unchecked_names)
            .only_on(0..=REFERENCE, has_zone_name);
    };
    let mask = match DateMask::new(&pattern, locale, zone, lenient) {
        Ok(mask) => mask,
        Err(MaskError::Unsupported { .. }) => return,
        Err(_) => return ask("format-date", "0", "error"),
    };
    // Another zone's clocks show times that are skipped in this one, and other zone names.
    let elsewhere = DateMask::new(&pattern, locale, random.zone().1, lenient).unwrap();
    for _ in 0..2 {
        let millis = random.instant();
        let text = text_of(|out| mask.format(millis, out));
        ask("format-date", &millis.to_string(), &text);
        let changed = if random.one_in(8) {
            text.to_uppercase()
        } else {
            random.damage(&text, "0123456789 -x")
        };
        for text in [text, changed, text_of(|out| elsewhere.format(millis, out))] {
            let parsed = mask.parse(&text);
            if let Some(millis) = mask.parse_plain(text.as_bytes()) {
                assert_eq!(parsed, Some((millis, text.len())), "{pattern} {text}");
            }
            // The stated differences from Java.
            let is_week_year_bc = pattern.contains('Y')
                && parsed.is_some_and(|(millis, _)| Civil::at(millis, zone).year < 1);
            let has_blank_before_gmt = format!(" {text}").to_uppercase().contains("  GMT")
                || text.contains(" GMT") && !pattern.contains(" z");
            if !has_exponent(&text, locale) && !is_week_year_bc && !has_blank_before_gmt {
                ask(
                    "parse-date",
                    &text,
                    &parsed.map_or("none".to_owned(), |(millis, len)| {
                        format!("{millis} then {}", &text[len..])
                    }),
                );
            }
        }
    }
}

#[test]
fn ordinary_dates_take_the_fast_path() {
    let mask = DateMask::new("yyyy-MM-dd", Locale::US, Zone::UTC, false).unwrap();
    assert_eq!(mask.parse_plain(b"2024-02-29"), Some(1_709_164_800_000));
    assert_eq!(mask.parse_plain(b"2023-02-29"), None);
}

#[test]
fn ten_days_of_october_1582_do_not_exist() {
    let last_julian = Civil::date(1582, 10, 4).to_millis(Zone::UTC);
    assert_eq!(Civil::at(Zone::UTC.add_days(last_julian, 1), Zone::UTC), Civil::date(1582, 10, 15));
    assert_eq!(
        DateMask::new("yyyy-MM-dd", Locale::US, Zone::UTC, false).unwrap().parse("1582-10-10"),
        None
    );
}

#[test]
fn extreme_instants_do_not_overflow() {
    for zone in
        ["UTC", "GMT+14", "Europe/Dublin", "America/New_York"].map(|id| Zone::parse(id).unwrap())
    {
        let mask = DateMask::new("G y Y w W D F E H z X", Locale::US, zone, true).unwrap();
        for (millis, era) in [(i64::MIN, "BC 292"), (i64::MAX, "AD 292")] {
            assert!(text_of(|out| mask.format(millis, out)).starts_with(era));
            assert_eq!(zone.add_days(millis, millis).signum(), millis.signum());
            assert_eq!(zone.add_years(millis, millis).signum(), millis.signum());
        }
        assert_eq!(DateMask::new("y", Locale::US, zone, true).unwrap().parse("2147483647"), None);
    }
}

#[test]
fn timestamp_masks_show_and_read_decimals() {
    let mask = |pattern| TimestampMask::new(pattern, Locale::US, Zone::UTC, false).unwrap();
    for (pattern, nanos, text) in [
        ("ss.S", 1_007_654_321, "01.7"),
        ("ss.SSS", 1_007_654_321, "01.007"),
        ("ss.SSSS", 1_007_654_321, "01.0076"),
        ("s.SSSSSS", 1_000_004_999, "1.000004"),
        ("s.SSSSSSSSSS", 1_000_004_999, "1.0000049990"),
        ("yyyy HH:mm:ss.SSSSSSSSS", -1, "1969 23:59:59.999999999"),
        ("yyyy ss.SSSSSS", -(10_i128.pow(19)) - 1000, "1653 19.999999"),
    ] {
        assert_eq!(text_of(|out| mask(pattern).format(nanos, out)), text);
    }
    for (pattern, text, nanos) in [
        ("ss.SSS", "01.5", 1_005_000_000),
        ("ss.SSSSSS", "01.5", 1_500_000_000),
        ("ss.SSSSSS", "01.000004567", 1_000_004_567),
        ("HH:mm:ss.SSSSSSXXX", "01:00:00.000004+01:00", 4000),
    ] {
        assert_eq!(mask(pattern).parse(text), Some((nanos, text.len())));
    }
    assert_eq!(mask("ss.SSSSSS").parse_plain(b"01.000004"), Some(1_000_004_000));
    assert_eq!(mask("ss.SSSSSS").parse("01."), None);
}
