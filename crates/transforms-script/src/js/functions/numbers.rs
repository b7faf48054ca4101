//! Hop's script functions of numbers.

use std::rc::Rc;

use penstock_core::{Error, Result, quoted};
use penstock_hop_values::{Rounding, Trim, mask_error};
use penstock_masks::NumberMask;

use super::{Call, Native, Reply, native};

pub(super) const FUNCTIONS: &[Native] = &[
    native("abs", 1..=1, |c| c.reply(c.number(0)?.abs())).or_nan(1),
    native("ceil", 1..=1, |c| c.reply(c.number(0)?.ceil())).or_nan(1),
    native("floor", 1..=1, |c| c.reply(c.number(0)?.floor())).or_nan(1),
    native("trunc", 1..=1, |c| c.reply(c.number(0)?.floor())).or_null(1),
    native("isNum", 1..=1, |c| c.reply(c.number(0).is_ok_and(|number| !number.is_nan())))
        .or_null(1),
    native("num2str", 1..=3, format).or_null(3),
    native("str2num", 1..=3, parse).or_nan(3),
];

fn mask(call: &Call) -> Result<Rc<NumberMask>> {
    let pattern = call.optional_text(1)?.unwrap_or_else(|| NumberMask::DEFAULT_PATTERN.to_owned());
    let locale = call.locale(2)?;
    call.env.number_masks.get(&format!("{locale} {pattern}"), || {
        NumberMask::new(&pattern, &locale.number_symbols(), Rounding::HalfEven).map_err(mask_error)
    })
}

fn format<'js>(call: &Call<'_, 'js>) -> Reply<'js> {
    let (number, mut text) = (call.number(0)?, Vec::new());
    if number.is_nan() {
        return Err(Error::bad_value(format!("{} is not a number", quoted(&call.text(0)?))));
    }
    mask(call)?.format_f64(number, &mut text).map_err(Error::bad_value)?;
    call.reply(&*String::from_utf8_lossy(&text))
}

fn parse<'js>(call: &Call<'_, 'js>) -> Reply<'js> {
    let text = call.text(0)?;
    if call.count() == 2 && text == "null" {
        return call.reply(rquickjs::Null);
    }
    let text = if call.count() == 1 { Trim::Left.apply(&text) } else { &text };
    match mask(call)?.parse(text) {
        Some((number, _)) => call.reply(number.to_f64()),
        None => Err(Error::bad_value(format!("{} is not a number", quoted(text)))),
    }
}
