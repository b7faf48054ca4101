//! Writes numbers as a specifier asks.

use penstock_masks::{Decimal, DecimalError, Rounding};

use super::template::Specifier;

impl Specifier {
    pub(super) fn integer(&self, number: i64, bits: usize) -> String {
        let unsigned = number as u64 & (u64::MAX >> 64usize.saturating_sub(bits));
        let (prefix, digits) = match self.conversion {
            'o' => ("0", format!("{unsigned:o}")),
            'x' => ("0x", format!("{unsigned:x}")),
            _ => return self.signed(number < 0, &self.grouped(&number.unsigned_abs().to_string())),
        };
        self.filled(if self.has('#') { prefix } else { "" }, &digits, "")
    }

    /// Java rounds the shortest digits of a double half up, rather than its exact value.
    pub(super) fn double(&self, number: f64) -> Result<String, DecimalError> {
        if number.is_nan() {
            return Ok("NaN".to_owned());
        }
        if number.is_infinite() {
            let (before, after) = self.signs(number < 0.0);
            return Ok(format!("{before}Infinity{after}"));
        }
        let (magnitude, precision) =
            (Decimal::from_f64(number.abs())?, self.precision.unwrap_or(6) as i32);
        let digits = match self.conversion {
            'f' => self.grouped(&self.fixed(&magnitude, precision)?),
            'e' => self.scientific(&magnitude, precision)?,
            _ => {
                let decimals = (precision - 1).max(0);
                match exponent(&magnitude, decimals)? {
                    power if (-4..=decimals).contains(&power) => {
                        self.grouped(&self.fixed(&magnitude, decimals - power)?)
                    }
                    _ => self.scientific(&magnitude, decimals)?,
                }
            }
        };
        Ok(self.signed(number.is_sign_negative(), &digits))
    }

    fn fixed(&self, magnitude: &Decimal, decimals: i32) -> Result<String, DecimalError> {
        let point = if decimals == 0 && self.has('#') { "." } else { "" };
        Ok(magnitude.set_scale(decimals, Rounding::HalfUp)?.to_plain_string() + point)
    }

    fn scientific(&self, magnitude: &Decimal, decimals: i32) -> Result<String, DecimalError> {
        let power = exponent(magnitude, decimals)?;
        Ok(format!(
            "{}e{power:+03}",
            self.fixed(&magnitude.scale_by_power_of_ten(-power)?, decimals)?
        ))
    }

    fn grouped(&self, digits: &str) -> String {
        let mut text = digits.to_owned();
        let mut at = digits.find('.').unwrap_or(digits.len());
        while self.has(',') && at > 3 {
            at -= 3;
            text.insert(at, ',');
        }
        text
    }

    fn signs(&self, is_negative: bool) -> (&'static str, &'static str) {
        match is_negative {
            true if self.has('(') => ("(", ")"),
            true => ("-", ""),
            false if self.has('+') => ("+", ""),
            false if self.has(' ') => (" ", ""),
            false => ("", ""),
        }
    }

    fn signed(&self, is_negative: bool, digits: &str) -> String {
        let (before, after) = self.signs(is_negative);
        self.filled(before, digits, after)
    }

    fn filled(&self, before: &str, digits: &str, after: &str) -> String {
        let width =
            if self.has('0') { self.width.saturating_sub(before.len() + after.len()) } else { 0 };
        format!("{before}{digits:0>width$}{after}")
    }
}

/// The power of ten of the first digit, once `decimals` others follow it.
fn exponent(magnitude: &Decimal, decimals: i32) -> Result<i32, DecimalError> {
    let rounded = magnitude.round(decimals as u32 + 1, Rounding::HalfUp)?;
    Ok(if rounded.is_zero() { 0 } else { rounded.precision() as i32 - rounded.scale() - 1 })
}
