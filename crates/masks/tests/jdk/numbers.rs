//! Number masks against `DecimalFormat`.

use penstock_masks::{DecimalError, Locale, NumberMask, Parsed};

use crate::oracle::{Question, Questions, REFERENCE, bits, exact_text, or_error};
use crate::random::Random;

const COMMON: [&str; 14] = [
    "",
    "#",
    "0",
    "#.#",
    "#.##",
    "0.00",
    "#,##0.###",
    "####0;-####0",
    "####0.0#########;-####0.0#########",
    " 00000.00;-00000.00",
    "$#,##0.00;($#,##0.00)",
    "#.00%",
    "0.###E0",
    "yyyyMMdd",
];

fn pattern(random: &mut Random) -> String {
    let affix = |random: &mut Random| {
        random.pick(&[
            "", "", "", "", "", "", " ", "-", "+", "%", "‰", "¤", "¤¤ ", "'#'", "''", " EUR", "(",
        ])
    };
    match random.between(0, 9) {
        0..=2 => random.pick(&COMMON).to_owned(),
        3 => random.text("##00,.;E'-%a", 7),
        _ => {
            let integer = format!(
                "{}{}{}",
                random.pick(&["", "", "#,", "#,#"]),
                random.text("#", 3),
                random.text("0", 3)
            );
            let fraction = if random.one_in(4) {
                String::new()
            } else {
                format!(".{}{}", random.text("0", 3), random.text("#", 4))
            };
            let exponent = random.pick(&["", "", "", "", "E0", "E00"]);
            let negative = if random.one_in(4) {
                format!(";{}#{}", affix(random), affix(random))
            } else {
                String::new()
            };
            format!("{}{integer}{fraction}{exponent}{}{negative}", affix(random), affix(random))
        }
    }
}

fn written(write: impl FnOnce(&mut Vec<u8>) -> Result<(), DecimalError>) -> String {
    let mut out = Vec::new();
    or_error(write(&mut out).map(|()| String::from_utf8(out).unwrap()))
}

fn describe(text: &str, parsed: Option<(Parsed, usize)>) -> String {
    let Some((value, len)) = parsed else { return "none".to_owned() };
    let value = match value {
        Parsed::Long(value) => value.to_string(),
        Parsed::Double(value) => format!("bits {}", bits(value)),
        Parsed::Big(value) => value.to_string(),
    };
    format!("{value} then {}", &text[len..])
}

fn check_fast_paths(mask: &NumberMask, text: &str) {
    let whole = |parsed: Option<(Parsed, usize)>| {
        parsed.filter(|(_, len)| *len == text.len()).expect(text).0
    };
    if let Some(value) = mask.parse_plain_i64(text.as_bytes()) {
        assert_eq!(whole(mask.parse(text)), Parsed::Long(value));
    }
    if let Some(value) = mask.parse_plain_f64(text.as_bytes()) {
        assert_eq!(bits(whole(mask.parse(text)).to_f64()), bits(value), "{text}");
    }
    if let Some(value) = mask.parse_plain_decimal(text.as_bytes()) {
        assert_eq!(
            format!("{:?}", whole(mask.parse_big(text))),
            format!("{:?}", Parsed::Big(value))
        );
    }
}

/// After Java 21, a value with no digit within the mask's positions is rounded properly.
fn is_tiny(magnitude: f64) -> bool {
    magnitude != 0.0 && magnitude < 0.1
}

pub fn ask(random: &mut Random, questions: &mut Questions) {
    for _ in 0..1500 {
        let (pattern, locale, (rounding_name, rounding)) =
            (pattern(random), random.locale(), random.rounding());
        let mut ask = |name: &str, argument: &str, answer: &str, rules: &dyn Fn(&mut Question)| {
            rules(
                questions
                    .add(&[&name, &pattern, &locale, &rounding_name, &argument], answer)
                    .in_locale(locale),
            );
        };
        let Ok(mask) = NumberMask::new(&pattern, &locale.number_symbols(), rounding) else {
            ask("format-long", "0", "error", &|_| {});
            continue;
        };
        let mut texts = vec![
            random.text("0123456789900.,-E ٣", 7),
            random.long().to_string(),
            random.decimal().to_string(),
        ];
        for _ in 0..2 {
            let (long, double, decimal) = (random.long(), random.double(), random.decimal());
            let answers = [
                written(|out| mask.format_i64(long, out)),
                written(|out| mask.format_f64(double, out)),
                written(|out| mask.format_decimal(&decimal, out)),
            ];
            ask("format-long", &long.to_string(), &answers[0], &|_| {});
            ask("format-double", &exact_text(double), &answers[1], &|question| {
                question.only_on(0..=REFERENCE, is_tiny(double.abs()));
            });
            ask("format-decimal", &decimal.to_string(), &answers[2], &|question| {
                question.only_on(0..=REFERENCE, is_tiny(decimal.abs().to_f64()));
            });
            let text = &answers[random.pick(&[0, 1, 2])];
            texts.push(if random.one_in(2) {
                random.damage(text, "05.,-E x")
            } else {
                text.clone()
            });
        }
        // Java lets an exponent overflow.
        texts.retain(|text| {
            text.split('E').skip(1).all(|rest| rest.chars().filter(|c| c.is_numeric()).count() < 9)
        });
        for text in &texts {
            check_fast_paths(&mask, text);
            ask("parse-number", text, &describe(text, mask.parse(text)), &|_| {});
            // Java has no limit on the exponent.
            if mask.parse_big(text).is_some() || mask.parse(text).is_none() {
                ask("parse-big", text, &describe(text, mask.parse_big(text)), &|_| {});
            }
        }
    }
}

#[test]
fn ordinary_numbers_take_the_fast_paths() {
    let mask = NumberMask::new(
        "####0.0#########;-####0.0#########",
        &Locale::US.number_symbols(),
        Default::default(),
    )
    .unwrap();
    assert_eq!(mask.parse_plain_i64(b"-42"), Some(-42));
    assert_eq!(mask.parse_plain_f64(b"1234.56"), Some(1234.56));
    assert_eq!(mask.parse_plain_f64(b"0.30000000000000004"), Some(0.1 + 0.2));
    assert_eq!(mask.parse_plain_decimal(b"-1.50").unwrap().to_string(), "-1.50");
}
