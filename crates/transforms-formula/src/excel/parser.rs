//! Reads a formula and gives its code.

use penstock_core::{Error, Result};
use penstock_hop_values::ValueType;

use super::cell::{ERRORS, compare, finite};
use super::{dates, digits, formats, lists, logic, math, texts};
use crate::assignment::Scope;
use crate::code::{Code, Kernel};
use crate::scanner::Scanner;
use crate::value::Value;

/// From the loosest to the tightest. All group from the left.
const OPERATORS: [&[&str]; 5] =
    [&["<=", ">=", "<>", "=", "<", ">"], &["&"], &["+", "-"], &["*", "/"], &["^"]];
const POWER_LEVEL: usize = 4;
/// Functions that Hop has. Most work on ranges of cells.
const REFUSED: &str = "\
    ADDRESS AREAS AVERAGEA AVERAGEIF AVERAGEIFS BESSELJ COLUMN COLUMNS COMPLEX CORREL COUNTBLANK \
    COUNTIF COUNTIFS COVAR COVARIANCE.P COVARIANCE.S DAVERAGE DCOUNT DCOUNTA DGET DMAX DMIN \
    DOLLARDE DOLLARFR DPRODUCT DSTDEV DSTDEVP DSUM DVAR DVARP FORECAST FORECAST.LINEAR FREQUENCY \
    HLOOKUP HYPERLINK IMAGINARY IMREAL INDEX INDIRECT INTERCEPT IRR ISREF LARGE LOOKUP MATCH MAXA \
    MAXIFS MDETERM MINA MINIFS MINVERSE MIRR MMULT MODE NORM.DIST NORM.INV NORM.S.DIST NORM.S.INV \
    NORMDIST NORMINV NORMSDIST NORMSINV OFFSET PEARSON PERCENTILE PERCENTRANK PERCENTRANK.EXC \
    PERCENTRANK.INC POISSON POISSON.DIST RANK RATE ROW ROWS SHEET SINGLE SLOPE SMALL STANDARDIZE \
    STDEVA STDEVPA SUBTOTAL SUMIF SUMIFS SUMPRODUCT SUMX2MY2 SUMX2PY2 SUMXMY2 T.DIST T.DIST.2T \
    T.DIST.RT TDIST TRANSPOSE TREND VARA VARPA VLOOKUP WORKDAY.INTL XLOOKUP XMATCH";

pub fn parse(text: &str, scope: &mut Scope, aliases: &[(&str, &str)]) -> Result<Code> {
    let mut parser = Parser { text: Scanner::new(text, false)?, scope, aliases };
    if parser.text.eat("=") {
        return Err(Error::on_first_row("it starts with `=`").hint("leave the `=` out"));
    }
    let code = parser.nested(0)?;
    parser.text.finish().map(|()| code)
}

struct Parser<'p, 's> {
    text: Scanner<'p>,
    scope: &'p mut Scope<'s>,
    aliases: &'p [(&'p str, &'p str)],
}

impl Parser<'_, '_> {
    fn nested(&mut self, level: usize) -> Result<Code> {
        self.text.enter()?;
        let code = self.binary(level)?;
        self.text.leave();
        Ok(code)
    }

    fn binary(&mut self, level: usize) -> Result<Code> {
        let Some(symbols) = OPERATORS.get(level) else { return self.percentage() };
        let mut left = self.binary(level + 1)?;
        let mut is_joining = false;
        while let Some(&symbol) = symbols.iter().find(|symbol| self.text.eat(symbol)) {
            let right = self.binary(level + 1)?;
            left = match is_joining {
                true => left.with_operand(right),
                false => Code::call(operator(symbol), [left, right]),
            };
            is_joining = symbol == "&";
        }
        Ok(left)
    }

    fn percentage(&mut self) -> Result<Code> {
        let mut code = self.operand()?;
        while self.text.eat("%") {
            code = Code::call(Kernel::new(|row| finite(row.number(0)? / 100.0)), [code]);
        }
        Ok(code)
    }

    fn operand(&mut self) -> Result<Code> {
        if self.text.eat("-") {
            let negate = Kernel::new(|row| finite(-row.number(0)?));
            return Ok(Code::call(negate, [self.nested(POWER_LEVEL)?]));
        }
        if self.text.eat("+") {
            return self.nested(POWER_LEVEL);
        }
        if self.text.eat("(") {
            let code = self.nested(0)?;
            return self.text.require(")").map(|()| code);
        }
        if let Some(error) = ERRORS.into_iter().find(|error| self.text.eat(error)) {
            return Ok(Code::constant(Value::Error(error)));
        }
        match self.text.ahead().chars().next() {
            Some('[') => self.field(),
            Some('"') => self.quoted_text(),
            Some('{') => Err(Error::unsupported("array constants are not implemented")),
            Some('0'..='9' | '.') => {
                let digits = self.text.number();
                let invalid = |_| Error::on_first_row(format!("{digits} is not a number"));
                let number = finite(digits.parse().map_err(invalid)?);
                Ok(Code::constant(number.unwrap_or_else(Value::Error)))
            }
            Some(letter) if letter.is_alphabetic() || letter == '_' => self.named(),
            _ => Err(self.text.expected("a value")),
        }
    }

    fn field(&mut self) -> Result<Code> {
        self.text.require("[")?;
        let name = self.text.take_while(|c| c != ']');
        self.text.require("]")?;
        let replaced = self.aliases.iter().find(|alias| alias.0 == name).map(|alias| alias.1);
        let index = replaced.into_iter().chain([name]).find_map(|n| self.scope.fields.index_of(n));
        let index = index.ok_or_else(|| self.scope.missing(name))?;
        let kind = match self.scope.fields[index].kind {
            kind if kind.is_numeric() => ValueType::Number,
            kind if kind.is_date() => ValueType::Date,
            ValueType::Boolean => ValueType::Boolean,
            _ => ValueType::String,
        };
        self.scope.read(index, kind)
    }

    fn quoted_text(&mut self) -> Result<Code> {
        let mut parts = Vec::new();
        while self.text.rest.starts_with('"') {
            self.text.take(1);
            parts.push(self.text.take_while(|c| c != '"'));
            self.text.require("\"")?;
        }
        Ok(Code::text(parts.join("\"")))
    }

    fn named(&mut self) -> Result<Code> {
        let written = self.text.take_while(|c| c.is_alphanumeric() || matches!(c, '.' | '_'));
        let name = written.to_ascii_uppercase();
        if self.text.eat("(") {
            let arguments = self.arguments()?;
            return call(name.trim_start_matches("_XLFN."), arguments);
        }
        let is_cell = name.ends_with(|c: char| c.is_ascii_digit());
        match name.as_str() {
            "TRUE" | "FALSE" => Ok(Code::constant(Value::Boolean(name == "TRUE"))),
            _ if is_cell && self.scope.fields.index_of(written).is_none() => {
                Err(Error::unsupported(format!("the cell reference {written} is not implemented")))
            }
            _ => Err(Error::on_first_row(format!("the name {written} is not known"))
                .hint(format!("write a field as [{written}] and a text as \"{written}\""))),
        }
    }

    fn arguments(&mut self) -> Result<Vec<Code>> {
        let mut arguments = Vec::new();
        while !self.text.eat(")") {
            if !arguments.is_empty() {
                if self.text.eat(":") {
                    return Err(Error::unsupported("ranges of cells are not implemented"));
                }
                if !self.text.eat(",") {
                    return Err(self.text.expected("`,` or `)`"));
                }
            }
            arguments.push(match self.text.ahead().starts_with([',', ')']) {
                true => Code::constant(Value::Null),
                false => self.nested(0)?,
            });
        }
        Ok(arguments)
    }
}

fn operator(symbol: &str) -> Kernel {
    macro_rules! comparison {
        ($holds:ident) => {
            Kernel::new(|row| Ok(Value::Boolean(compare(row.value(0)?, row.value(1)?).$holds())))
        };
    }
    match symbol {
        "=" => comparison!(is_eq),
        "<>" => comparison!(is_ne),
        "<" => comparison!(is_lt),
        "<=" => comparison!(is_le),
        ">" => comparison!(is_gt),
        ">=" => comparison!(is_ge),
        "&" => Kernel::new(texts::concatenate),
        "+" => Kernel::new(|row| finite(row.number(0)? + row.number(1)?)),
        "-" => Kernel::new(|row| finite(row.number(0)? - row.number(1)?)),
        "*" => Kernel::new(|row| finite(digits::multiply(row.number(0)?, row.number(1)?))),
        "/" => Kernel::new(|row| finite(digits::divide(row.number(0)?, row.number(1)?)?)),
        _ => Kernel::new(|row| finite(math::power(row.number(0)?, row.number(1)?))),
    }
}

fn call(name: &str, mut arguments: Vec<Code>) -> Result<Code> {
    let list = lists::find(name);
    if list.is_some() && name != "COUNTA" {
        // A list skips the text in a field, though it reads a text that is given directly.
        let keeps_truth = matches!(name, "AND" | "OR");
        let skip = |argument: Code| match argument.is_input() {
            true => Code::call(lists::skip_text(keeps_truth), [argument]),
            false => argument,
        };
        arguments = arguments.into_iter().map(skip).collect();
    }
    let others = [logic::find, math::find, texts::find, formats::find, dates::find];
    let function = list.or_else(|| others.iter().find_map(|find| find(name)));
    let function =
        function.ok_or_else(|| match REFUSED.split(' ').any(|refused| refused == name) {
            true => Error::unsupported(format!("the function {name} is not implemented")),
            false => Error::on_first_row(format!("the function {name} is not known")),
        })?;
    if !function.arguments.contains(&arguments.len()) {
        let wanted = match function.arguments.into_inner() {
            (least, most) if least == most => least.to_string(),
            (least, most) => format!("{least} to {most}"),
        };
        let message = format!("{name} has {} arguments, but takes {wanted}", arguments.len());
        return Err(Error::on_first_row(message));
    }
    if let ("TEXT", Some(format)) = (name, arguments.get(1).and_then(Code::literal)) {
        formats::check(format)?;
    }
    Ok(Code::call(function.kernel, arguments))
}
