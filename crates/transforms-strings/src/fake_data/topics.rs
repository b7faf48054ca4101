//! The topics of Java's Datafaker that we can stand in for.

use fake::faker::address::raw as address;
use fake::faker::company::raw as company;
use fake::faker::internet::raw as internet;
use fake::faker::name::raw as name;
use fake::faker::{barcode, creditcard, currency, filesystem, finance, job, lorem, phone_number};
use fake::locales::{DE_DE, EN, FR_FR, IT_IT, PT_BR};
use fake::{Dummy, Fake};
use penstock_hop_values::Value;
use penstock_transforms_calculator::text::init_cap;
use rand::{random, random_range};

pub type Generator = Box<dyn Fn() -> Value + Send + Sync>;

const GENRES: &[&str] = &[
    "Biography",
    "Crime",
    "Essay",
    "Fable",
    "Fantasy",
    "History",
    "Horror",
    "Mystery",
    "Poetry",
    "Science fiction",
];

const COLORS: &[&str] = &["black", "blue", "gold", "green", "grey", "orange", "red", "violet"];

fn text<F: Send + Sync + 'static>(faker: F) -> Generator
where
    String: Dummy<F>,
{
    composed(move || faker.fake())
}

fn one_of(words: &'static [&'static str]) -> Generator {
    composed(move || words[random_range(0..words.len())].to_owned())
}

fn composed(make: impl Fn() -> String + Send + Sync + 'static) -> Generator {
    Box::new(move || Value::String(make()))
}

/// The topics that depend on the language. Each locale is a type of its own.
macro_rules! localized {
    ($locale:expr, $key:expr) => {{
        let street = || {
            format!(
                "{} {}",
                address::BuildingNumber($locale).fake::<String>(),
                address::StreetName($locale).fake::<String>()
            )
        };
        let town = || {
            format!(
                "{} {}",
                address::CityName($locale).fake::<String>(),
                address::ZipCode($locale).fake::<String>()
            )
        };
        Some(match $key {
            ("name", "firstName") | ("address", "firstName") => text(name::FirstName($locale)),
            ("name", "lastName") | ("address", "lastName") => text(name::LastName($locale)),
            ("name", "name" | "fullName") | ("book", "author") => text(name::Name($locale)),
            ("name", "prefix") => text(name::Title($locale)),
            ("name", "suffix") => text(name::Suffix($locale)),
            ("address", "streetName") => text(address::StreetName($locale)),
            ("address", "streetSuffix") => text(address::StreetSuffix($locale)),
            ("address", "streetAddress") => composed(street),
            ("address", "fullAddress") => composed(move || format!("{}, {}", street(), town())),
            ("address", "buildingNumber" | "streetAddressNumber") => {
                text(address::BuildingNumber($locale))
            }
            ("address", "secondaryAddress") => text(address::SecondaryAddress($locale)),
            ("address", "city" | "cityName") => text(address::CityName($locale)),
            ("address", "zipCode" | "postcode") => text(address::ZipCode($locale)),
            ("address", "state") => text(address::StateName($locale)),
            ("address", "stateAbbr") => text(address::StateAbbr($locale)),
            ("address", "country") | ("country", "name") => text(address::CountryName($locale)),
            ("company", "name") | ("book", "publisher") => text(company::CompanyName($locale)),
            ("company", "suffix") => text(company::CompanySuffix($locale)),
            ("phonenumber", "phoneNumber") => text(phone_number::raw::PhoneNumber($locale)),
            ("phonenumber", "cellPhone") => text(phone_number::raw::CellNumber($locale)),
            _ => return None,
        })
    }};
}

/// `kind` is in lower case.
pub fn find(language: &str, kind: &str, topic: &str, arguments: &[String]) -> Option<Generator> {
    if !arguments.is_empty() {
        let numbers = arguments
            .iter()
            .map(|argument| argument.trim().parse().ok())
            .collect::<Option<Vec<i64>>>()?;
        return with_arguments((kind, topic), &numbers);
    }
    in_any_language((kind, topic)).or_else(|| match language {
        "de" => localized!(DE_DE, (kind, topic)),
        "fr" => localized!(FR_FR, (kind, topic)),
        "it" => localized!(IT_IT, (kind, topic)),
        "pt" => localized!(PT_BR, (kind, topic)),
        _ => localized!(EN, (kind, topic)),
    })
}

fn with_arguments(key: (&str, &str), numbers: &[i64]) -> Option<Generator> {
    Some(match (key, numbers) {
        (("number", "numberBetween"), &[a, b]) => between(a.min(b), a.max(b)),
        (("number", "randomNumber"), &[count @ 1..=18]) => between(0, 10_i64.pow(count as u32)),
        (("number", "digits"), &[count @ 0..=1000]) => digits(count as usize, 10),
        (("number", "randomDouble"), &[decimals @ 0..=15, a, b]) => {
            let (unit, span) = (10_f64.powi(decimals as i32), b as f64 - a as f64);
            Box::new(move || {
                Value::Number(((a as f64 + random::<f64>() * span) * unit).round() / unit)
            })
        }
        (("lorem", "sentence"), &[words @ 1..=1000]) => {
            text(lorem::raw::Sentence(EN, words as usize..words as usize + 6))
        }
        _ => return None,
    })
}

fn in_any_language(key: (&str, &str)) -> Option<Generator> {
    Some(match key {
        ("number", "randomDigit") => between(0, 10),
        ("number", "randomDigitNotZero") => between(1, 10),
        ("number", "randomNumber") => between(0, 1_000_000_000),
        ("number", "positive") => between(1, i32::MAX.into()),
        ("number", "negative") => between(i32::MIN.into(), 0),
        ("number", "digit") => digits(1, 10),
        ("bool", "bool") => Box::new(|| Value::Boolean(random())),
        ("crypto" | "hashing", "md5") => digits(32, 16),
        ("crypto" | "hashing", "sha1") => digits(40, 16),
        ("crypto" | "hashing", "sha256") => digits(64, 16),
        ("crypto" | "hashing", "sha512") => digits(128, 16),
        ("address", "countryCode") => text(address::CountryCode(EN)),
        ("address", "timeZone") => text(address::TimeZone(EN)),
        ("address", "latitude") => composed(|| format!("{:.8}", random_range(-90.0..90.0))),
        ("address", "longitude") => composed(|| format!("{:.8}", random_range(-180.0..180.0))),
        ("company", "industry") => text(company::Industry(EN)),
        ("company", "profession") => text(company::Profession(EN)),
        ("company", "buzzword") => text(company::Buzzword(EN)),
        ("company", "catchPhrase") => text(company::CatchPhrase(EN)),
        ("company", "bs") => text(company::Bs(EN)),
        ("job" | "name", "title") => text(job::raw::Title(EN)),
        ("job", "field") => text(job::raw::Field(EN)),
        ("job", "position") => text(job::raw::Position(EN)),
        ("job", "seniority") => text(job::raw::Seniority(EN)),
        ("name" | "internet", "username") => text(internet::Username(EN)),
        ("internet", "emailAddress" | "safeEmailAddress") => text(internet::SafeEmail(EN)),
        ("internet", "password") => text(internet::Password(EN, 8..17)),
        ("internet", "domainSuffix") => text(internet::DomainSuffix(EN)),
        ("internet", "ipV4Address") => text(internet::IPv4(EN)),
        ("internet", "ipV6Address") => text(internet::IPv6(EN)),
        ("internet", "macAddress") => text(internet::MACAddress(EN)),
        ("internet", "uuid") => composed(|| uuid::Uuid::new_v4().to_string()),
        ("lorem", "word") => text(lorem::raw::Word(EN)),
        ("lorem", "sentence") => text(lorem::raw::Sentence(EN, 3..9)),
        ("lorem", "paragraph") => text(lorem::raw::Sentence(EN, 20..40)),
        ("book", "genre") => one_of(GENRES),
        ("color", "name") | ("commerce", "color") => one_of(COLORS),
        ("color", "hex") => composed(|| format!("#{:06X}", random_range(0..1 << 24))),
        ("commerce", "price") => composed(|| format!("{:.2}", random_range(0.0..100.0))),
        ("demographic", "sex") | ("gender", "binaryTypes") => one_of(&["Female", "Male"]),
        ("currency", "code") | ("money" | "country", "currencyCode") => {
            text(currency::raw::CurrencyCode(EN))
        }
        ("currency", "name") | ("money" | "country", "currency") => {
            text(currency::raw::CurrencyName(EN))
        }
        ("file", "fileName") => text(filesystem::raw::FileName(EN)),
        ("file", "extension") => text(filesystem::raw::FileExtension(EN)),
        ("file", "mimeType") => text(filesystem::raw::MimeType(EN)),
        ("app", "version") => text(filesystem::raw::SemverStable(EN)),
        ("internet", "userAgent" | "userAgentAny") => text(internet::UserAgent(EN)),
        ("internet", "domainName") => composed(domain),
        ("internet" | "company", "url") => composed(|| format!("www.{}", domain())),
        ("idnumber", "valid" | "ssnValid") => composed(|| {
            let (area, group) = (random_range(1..666), random_range(1..100));
            format!("{area:03}-{group:02}-{:04}", random_range(1..10_000))
        }),
        ("book", "title") => composed(|| {
            let mut title = String::new();
            init_cap(&company::CatchPhrase(EN).fake::<String>(), &mut title);
            title
        }),
        ("code", "isbn10") => text(barcode::raw::Isbn10(EN)),
        ("code", "isbn13") => text(barcode::raw::Isbn13(EN)),
        ("finance", "bic") => text(finance::raw::Bic(EN)),
        ("finance", "creditCard") | ("business", "creditCardNumber") => {
            text(creditcard::raw::CreditCardNumber(EN))
        }
        _ => return None,
    })
}

fn domain() -> String {
    format!("{}.example", lorem::raw::Word(EN).fake::<String>())
}

/// The end is not included, unless it is the start.
fn between(start: i64, end: i64) -> Generator {
    Box::new(move || Value::Integer(if start < end { random_range(start..end) } else { start }))
}

fn digits(count: usize, radix: u32) -> Generator {
    composed(move || {
        (0..count).filter_map(|_| char::from_digit(random_range(0..radix), radix)).collect()
    })
}
