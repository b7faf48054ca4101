//! Expressions as `explain` shows them.

use std::fmt;

use crate::{Call, Comparison, Expr, ExprKind, Type, Value, Zone, format};

impl fmt::Display for Comparison {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Equal => "=",
            Self::NullSafeEqual => "<=>",
            Self::NotEqual => "!=",
            Self::Less => "<",
            Self::LessOrEqual => "<=",
            Self::Greater => ">",
            Self::GreaterOrEqual => ">=",
        })
    }
}

impl fmt::Display for Expr {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.kind {
            ExprKind::Column(_, name) => f.write_str(name),
            ExprKind::Literal(value) => f.write_str(&literal(value, &self.data_type)),
            ExprKind::And(operands) => write!(f, "({})", joined(operands, " AND ")),
            ExprKind::Or(operands) => write!(f, "({})", joined(operands, " OR ")),
            ExprKind::Not(operand) => match &operand.kind {
                ExprKind::IsNull(operand) => write!(f, "({operand} IS NOT NULL)"),
                _ => write!(f, "(NOT {operand})"),
            },
            ExprKind::IsNull(operand) => write!(f, "({operand} IS NULL)"),
            ExprKind::Compare(sign, sides) => write!(f, "({} {sign} {})", sides[0], sides[1]),
            ExprKind::Call(call) => write_call(call, &self.data_type, f),
            ExprKind::Lambda(lambda) => {
                let names = Vec::from_iter(lambda.parameters.iter().map(|own| &*own.name));
                write!(f, "({}) -> {}", names.join(", "), lambda.body)
            }
        }
    }
}

fn write_call(call: &Call, data_type: &Type, f: &mut fmt::Formatter<'_>) -> fmt::Result {
    let name = &*call.name;
    match (name, &call.arguments[..]) {
        ("cast" | "try_cast" | "store_cast", [value]) => {
            write!(f, "{name}({value} AS {data_type})")
        }
        // Their keys are secrets.
        ("aes_encrypt" | "aes_decrypt" | "try_aes_decrypt" | "hmac", _) => write!(f, "{name}(...)"),
        ("in", [value, list @ ..]) => write!(f, "({value} IN ({}))", joined(list, ", ")),
        ("case", [branches @ .., otherwise]) => {
            f.write_str("CASE")?;
            for [condition, value] in branches.as_chunks().0 {
                write!(f, " WHEN {condition} THEN {value}")?;
            }
            write!(f, " ELSE {otherwise} END")
        }
        (_, [value]) if name.starts_with('.') => write!(f, "{value}{name}"),
        ("[]", [value, key]) => write!(f, "{value}[{key}]"),
        (_, [left, right]) if name == "div" || !name.starts_with(char::is_alphabetic) => {
            write!(f, "({left} {name} {right})")
        }
        (_, arguments) => write!(f, "{name}({})", joined(arguments, ", ")),
    }
}

fn joined(exprs: &[Expr], separator: &str) -> String {
    Vec::from_iter(exprs.iter().map(Expr::to_string)).join(separator)
}

/// A timestamp is shown in UTC.
pub(crate) fn literal(value: &Value, data_type: &Type) -> String {
    let text = format::to_string(value, data_type, Zone::UTC);
    match (value, data_type) {
        (Value::Null, _) => "NULL".to_owned(),
        (Value::Binary(bytes), Type::Binary) => {
            format!("X'{}'", String::from_iter(bytes.iter().map(|byte| format!("{byte:02X}"))))
        }
        (_, Type::String) => format!("'{}'", text.replace('\\', "\\\\").replace('\'', "\\'")),
        (_, Type::Date) => format!("DATE '{text}'"),
        (_, Type::Timestamp) => format!("TIMESTAMP '{text}Z'"),
        (_, Type::TimestampNtz) => format!("TIMESTAMP_NTZ '{text}'"),
        (_, Type::CalendarInterval) => format!("INTERVAL '{text}'"),
        _ => text,
    }
}
