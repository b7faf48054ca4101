use std::sync::Arc;

use arrow::array::{ArrayRef, BooleanArray, StringViewArray};
use penstock_core::{Error, Failures, Result, Task};
use penstock_hop_pipeline::{PlanContext, Step, Transform};
use penstock_hop_values::{Field, ValueType, strings};
use penstock_transforms_calculator::text::{edit_column, keep_digits, passes_luhn};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::input::as_text;

/// Checks the check digit of card numbers, and names their issuers.
///
/// # Differences from Hop
///
/// - A number of fewer than four digits is not valid. Hop crashes.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct CreditCardValidator {
    /// The field with the number.
    fieldname: String,
    /// Whether to ignore all but its digits.
    onlydigits: bool,
    /// The new Boolean field for whether it is valid.
    resultfieldname: String,
    /// A new field for the issuer of a valid number.
    cardtype: String,
    /// A new field for why it is not valid.
    notvalidmsg: String,
}

impl Transform for CreditCardValidator {
    fn plan(&self, cx: &PlanContext) -> Result<Step> {
        let [result, issuer, message] =
            [&self.resultfieldname, &self.cardtype, &self.notvalidmsg].map(|name| cx.resolve(name));
        if result.is_empty() {
            return Err(Error::invalid("the result field has no name"));
        }
        let source = as_text(cx, cx.main().column(&self.fieldname)?)?;
        let (only_digits, names_issuer, explains) =
            (self.onlydigits, !issuer.is_empty(), !message.is_empty());
        let added = [
            (result, ValueType::Boolean),
            (issuer, ValueType::String),
            (message, ValueType::String),
        ];
        let mut output = cx.input().clone();
        let named = added.into_iter().filter(|(name, _)| !name.is_empty());
        output.extend(named.map(|(name, kind)| Field::new(name, kind).with_origin(cx.name())));
        let task = Task::map(move |batch, out| {
            let mut failures = Failures::new();
            let numbers = strings(&source.try_values(&batch, &mut failures)?)?.clone();
            let numbers = if only_digits { edit_column(&numbers, keep_digits)? } else { numbers };
            let verdicts =
                Vec::from_iter(numbers.iter().map(|number| judge(number.unwrap_or_default())));
            let texts = |of: fn(&Verdict) -> Option<&'static str>| -> ArrayRef {
                Arc::new(StringViewArray::from_iter(verdicts.iter().map(of)))
            };
            let mut added: Vec<ArrayRef> = vec![Arc::new(BooleanArray::from_iter(
                verdicts.iter().map(|verdict| Some(verdict.is_ok())),
            ))];
            added.extend(names_issuer.then(|| texts(|verdict| verdict.ok().flatten())));
            added.extend(explains.then(|| texts(|verdict| verdict.err())));
            failures.default_code("CreditCardValidator001");
            out.emit_checked(&batch, batch.append(added), failures)
        });
        Ok(Step::new(output, task))
    }
}

/// The issuer if it is known, or else why the number is not valid. Both are data that pipelines
/// compare, so they have Hop's spelling.
type Verdict = std::result::Result<Option<&'static str>, &'static str>;

/// Its prefixes, the lengths of its numbers (any, if there are none), its name and its complaint.
struct Issuer(&'static [&'static str], &'static [usize], &'static str, &'static str);

/// The first whose prefix fits decides.
const ISSUERS: &[Issuer] = &[
    Issuer(
        &["4903", "4905", "4911", "4936", "6333", "6759"],
        &[16, 18, 19],
        "Switch",
        "Not a valid number for SWITCH",
    ),
    Issuer(&["6304", "6706", "6771", "6709"], &[16, 17, 18, 19], "Laser", "Not a valid LASER"),
    Issuer(&["4"], &[13, 16], "Visa", "Not a valid number for Visa."),
    Issuer(
        &["51", "52", "53", "54", "55"],
        &[16],
        "Mastercard",
        "Not a valid number for Mastercard.",
    ),
    Issuer(&["34", "37"], &[15], "American Express", "Not a valid number for American Express."),
    Issuer(&["2014", "2149"], &[15], "En Route", "Not a valid number for En Route."),
    Issuer(
        &["36", "38", "300", "301", "302", "303", "304", "305"],
        &[14],
        "Diner's CLub/HopServer Blanche",
        "Not a valid number for Diners CLub/Hop Server Blanche.",
    ),
    Issuer(&["6011"], &[16], "Discover", "Not a valid number for Discover"),
    Issuer(&["3"], &[16], "JCB1", "Not a valid number for JCB1"),
    Issuer(&["2131", "1800"], &[15], "JCB2", "Not a valid number for JCB2"),
    Issuer(&["5610"], &[16], "BankCard", "Not a valid bank card"),
    Issuer(
        &["5018", "5020", "5038", "6761", "6763"],
        &[12, 13, 14, 15, 16, 17, 18, 19],
        "Maestro",
        "Not a valid number for MAESTRO",
    ),
    Issuer(&["6334", "6767"], &[16, 18, 19], "Solo", "Not a valid number for SOLO"),
    Issuer(&["192", "122"], &[], "Airplus", "Not a valid AIRPLUS"),
    Issuer(&["8699"], &[15], "Voyager", "Not a valid VOYAGER"),
];

fn judge(number: &str) -> Verdict {
    const NOT_VALID: &str = "This card is not valid!";
    if number.is_empty() {
        return Err("Card number cannot be blank!");
    }
    if !number.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b' ' | b'\t'..=b'\r' | b'.' | b'-'))
    {
        return Err("Credit card number can only contain numbers");
    }
    if number.len() < 4 || !number.bytes().all(|byte| byte.is_ascii_digit()) {
        return Err(NOT_VALID);
    }
    let issuer = ISSUERS
        .iter()
        .find(|Issuer(prefixes, ..)| prefixes.iter().any(|prefix| number.starts_with(prefix)))
        .filter(|Issuer(_, lengths, ..)| lengths.is_empty() || lengths.contains(&number.len()));
    match passes_luhn(number) {
        true => Ok(issuer.map(|Issuer(_, _, name, _)| *name)),
        false => Err(issuer.map_or(NOT_VALID, |Issuer(.., complaint)| complaint)),
    }
}
