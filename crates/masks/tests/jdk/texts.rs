//! The texts that Java gives without a mask, and its locale data.

use penstock_masks::java::{self, text_of};
use penstock_masks::{Decimal, Locale, MaskError};

use crate::oracle::{Questions, REFERENCE, bits, exact_text, or_error};
use crate::random::{Random, all_locales};

/// From Java 19, a floating-point number prints with the fewest digits.
const SHORTEST_DIGITS: std::ops::RangeInclusive<u32> = 19..=u32::MAX;

pub fn ask(random: &mut Random, questions: &mut Questions) {
    for locale in all_locales() {
        questions.add(&[&"locale", locale], describe(*locale)).in_locale(*locale);
    }
    for _ in 0..1000 {
        ask_about_numbers(random, questions);
        ask_about_dates(random, questions);
    }
}

fn describe(locale: Locale) -> String {
    let (week, symbols, names) = (locale.week_rule(), locale.number_symbols(), locale.date_names());
    let words = [
        &names.months[..],
        &names.short_months,
        &names.weekdays,
        &names.short_weekdays,
        &names.eras,
        &names.am_pm,
    ];
    let numbers =
        format!("{}, {}, {}, {}", symbols.decimal, symbols.grouping, symbols.currency, symbols.nan);
    format!("[{}, {}, {numbers}, {}]", week.first_day, week.minimal_days, words.concat().join(", "))
}

fn ask_about_numbers(random: &mut Random, questions: &mut Questions) {
    let double = if random.one_in(20) {
        f64::from_bits(random.between(1, 30) as u64)
    } else {
        random.double()
    };
    let (text, float) = (exact_text(double), double as f32);
    let is_extreme = double.abs() >= 1e15 || double.is_subnormal();
    questions
        .add(&[&"double-text", &text], java::double_to_string(double))
        .only_on(SHORTEST_DIGITS, is_extreme);
    questions
        .add(&[&"decimal-of", &text], or_error(Decimal::from_f64(double)))
        .only_on(SHORTEST_DIGITS, is_extreme);
    questions.add(&[&"decimal-exact", &text], or_error(Decimal::from_f64_exact(double)));
    questions
        .add(
            &[&"float-text", &exact_text(float.into())],
            text_of(|out| java::write_float(float, out)),
        )
        .only_on(SHORTEST_DIGITS, float.abs() >= 1e7 || float.is_subnormal());

    let text = if random.one_in(2) {
        random.damage(&text, " +dfn")
    } else {
        random.text("0125.eE+- d", 6)
    };
    questions
        .add(&[&"parse-double", &text], or_error(java::parse_double(&text).map(bits).ok_or(())));
}

fn ask_about_dates(random: &mut Random, questions: &mut Questions) {
    let ((id, zone), millis, nanos_of_milli) =
        (random.zone(), random.instant(), random.pick(&[0, 0, 1, 450_000, 999_999]));
    // Later versions have fewer short zone names.
    questions
        .add(&[&"date-text", &id, &millis], text_of(|out| java::write_date(millis, zone, out)))
        .only_on(0..=REFERENCE, true);
    let text = text_of(|out| {
        java::write_timestamp(i128::from(millis) * 1_000_000 + nanos_of_milli, zone, out)
    });
    questions.add(&[&"timestamp-text", &id, &millis, &nanos_of_milli], &text);

    let (id, zone) = random.zone();
    let text = if random.one_in(2) { random.damage(&text, "0139 :.-T") } else { text };
    let parsed = java::parse_timestamp(&text, zone)
        .map(|nanos| format!("{} {}", nanos.div_euclid(1_000_000), nanos.rem_euclid(1_000_000)));
    questions.add(&[&"parse-timestamp", &id, &text], or_error(parsed.ok_or(())));
}

#[test]
fn locale_ids_have_several_spellings() {
    for id in ["de_DE", "de-DE", "DE_de", "de_DE.UTF-8", "de_DE@euro"] {
        assert_eq!(Locale::parse(id).unwrap().id(), "de_DE");
    }
    assert_eq!(Locale::parse("en_US"), Ok(Locale::US));
    assert_eq!(Locale::parse("xx_YY"), Err(MaskError::UnknownLocale("xx_YY".to_owned())));
}
