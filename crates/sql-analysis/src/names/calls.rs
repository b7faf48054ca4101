//! How calls are written in generated names.

use penstock_sql_syntax::ast::{self, FrameBound, LikeKind};

use super::{Namer, like};
use crate::expressions::{counts_rows, function_name, window_of};

const UPPER_CASE: &str = "acos acosh asin asinh atan atan2 atanh cbrt cos cosh cot csc degrees \
    dense_rank e exp expm1 floor hypot log log10 log1p log2 percent_rank pi power radians rank \
    sec signum sin sinh sqrt tan tanh ceil";
const CASTS: &str = "bigint binary boolean date decimal double float int smallint string \
    timestamp tinyint";
const TIME_FORMAT: &str = "yyyy-MM-dd HH:mm:ss";

/// How many arguments must be given, and what the name shows for those that may be left out.
fn defaults(function: &str) -> (usize, &'static [&'static str]) {
    match function {
        "substring" | "substr" => (2, &["2147483647"]),
        "locate" | "position" | "regexp_extract" | "regexp_extract_all" | "percentile" => {
            (2, &["1"])
        }
        "regexp_instr" => (2, &["0"]),
        "regexp_replace" => (3, &["1"]),
        "overlay" => (3, &["-1"]),
        "round" | "bround" => (1, &["0"]),
        "sort_array" => (1, &["true"]),
        "months_between" => (2, &["true"]),
        "split" => (2, &["-1"]),
        "unix_timestamp" | "to_unix_timestamp" | "from_unixtime" => (1, &[TIME_FORMAT]),
        "lpad" | "rpad" => (2, &[" "]),
        "replace" => (2, &[""]),
        "str_to_map" => (1, &[",", ":"]),
        "mask" => (1, &["X", "x", "n", "NULL"]),
        "sentences" => (1, &["", ""]),
        "percentile_approx" | "approx_percentile" => (2, &["10000"]),
        "listagg" | "string_agg" => (1, &["NULL"]),
        "lag" | "lead" => (1, &["1", "NULL"]),
        "aes_decrypt" | "try_aes_decrypt" => (2, &["GCM", "DEFAULT", ""]),
        "aes_encrypt" => (2, &["GCM", "DEFAULT", "", ""]),
        "hmac" => (2, &["SHA-256"]),
        "make_dt_interval" => (0, &["0", "0", "0", "0.000000"]),
        "make_interval" | "try_make_interval" => (0, &["0", "0", "0", "0", "0", "0", "0.000000"]),
        "make_ym_interval" => (0, &["0", "0"]),
        "ntile" => (0, &["1"]),
        "aggregate" | "reduce" => {
            (3, &["lambdafunction(namedlambdavariable(), namedlambdavariable())"])
        }
        _ => (0, &[]),
    }
}

fn is_among(words: &str, word: &str) -> bool {
    words.split(' ').any(|own| own == word)
}

impl Namer<'_> {
    pub(super) fn call(&self, call: &ast::Call) -> String {
        let function = function_name(&call.name);
        let mut arguments = Vec::from_iter(call.arguments.iter().map(|own| self.text(&own.value)));
        if counts_rows(&function, call) {
            arguments = vec!["1".to_owned()];
        }
        let (required, defaults) = defaults(&function);
        let missing = defaults.iter().skip(arguments.len().saturating_sub(required));
        arguments.extend(missing.map(|own| (*own).to_owned()));
        let mut text = special(&function, &arguments).unwrap_or_else(|| {
            let distinct = if call.is_distinct { "DISTINCT " } else { "" };
            format!(
                "{}({distinct}{})",
                shown_name(&function, arguments.len()),
                arguments.join(", ")
            )
        });
        if function == "nth_value" && call.ignore_nulls == Some(true) {
            text += " ignore nulls";
        }
        if !call.within_group.is_empty() {
            text += &format!(" WITHIN GROUP (ORDER BY {})", self.within_group(&function, call));
        }
        text.extend(call.filter.iter().map(|own| format!(" FILTER (WHERE {})", self.text(own))));
        if let Some(Ok(window)) = call.over.as_ref().map(|over| window_of(over, self.windows)) {
            text += &format!(" OVER ({})", self.window(&function, &arguments, window));
        }
        text
    }

    fn within_group(&self, function: &str, call: &ast::Call) -> String {
        match (function, &call.within_group[..]) {
            ("percentile_cont" | "percentile_disc" | "mode", [only]) => {
                let descends = only.descending != (function == "mode");
                format!("{}{}", self.text(&only.expr), if descends { " DESC" } else { "" })
            }
            (_, order) => self.order(order),
        }
    }

    fn order(&self, order: &[ast::SortItem]) -> String {
        let key = |item: &ast::SortItem| {
            let direction = if item.descending { "DESC" } else { "ASC" };
            let nulls = if item.nulls_first { "FIRST" } else { "LAST" };
            format!("{} {direction} NULLS {nulls}", self.text(&item.expr))
        };
        Vec::from_iter(order.iter().map(key)).join(", ")
    }

    fn window(&self, function: &str, arguments: &[String], window: &ast::Window) -> String {
        let mut text = String::new();
        if !window.partition.is_empty() {
            text += &format!("PARTITION BY {} ", self.list(&window.partition));
        }
        if !window.order.is_empty() {
            text += &format!("ORDER BY {} ", self.order(&window.order));
        }
        let (start, current) = ("UNBOUNDED PRECEDING".to_owned(), "CURRENT ROW".to_owned());
        let (is_range, start, end) = match (&window.frame, function, arguments) {
            (Some(frame), ..) => (frame.is_range, self.bound(&frame.start), self.bound(&frame.end)),
            (_, "lag" | "lead", [_, offset, _]) => {
                let sign = if function == "lag" && offset != "0" { "-" } else { "" };
                let bound = format!("{sign}{offset} FOLLOWING").replace("--", "");
                (false, bound.clone(), bound)
            }
            (_, "row_number" | "rank" | "dense_rank" | "percent_rank" | "ntile", _) => {
                (false, start, current)
            }
            _ if window.order.is_empty() => (false, start, "UNBOUNDED FOLLOWING".to_owned()),
            _ => (true, start, current),
        };
        format!("{text}{} BETWEEN {start} AND {end}", if is_range { "RANGE" } else { "ROWS" })
    }

    fn bound(&self, bound: &FrameBound) -> String {
        match bound {
            FrameBound::UnboundedPreceding => "UNBOUNDED PRECEDING".to_owned(),
            FrameBound::Preceding(offset) => format!("{} PRECEDING", self.text(offset)),
            FrameBound::CurrentRow => "CURRENT ROW".to_owned(),
            FrameBound::Following(offset) => format!("{} FOLLOWING", self.text(offset)),
            FrameBound::UnboundedFollowing => "UNBOUNDED FOLLOWING".to_owned(),
        }
    }
}

fn shown_name(function: &str, arguments: usize) -> String {
    match function {
        "ceil" | "floor" if arguments > 1 => function.to_owned(),
        "array_agg" => "collect_list".to_owned(),
        "dateadd" => "date_add".to_owned(),
        "to_varchar" => "to_char".to_owned(),
        "curdate" => "current_date".to_owned(),
        _ if is_among(UPPER_CASE, function) => function.to_uppercase(),
        _ => function.to_owned(),
    }
}

/// The calls that are not written as a name and all arguments.
fn special(function: &str, arguments: &[String]) -> Option<String> {
    Some(match (function, arguments) {
        ("window" | "session_window", _) => function.to_owned(),
        (_, [only]) if is_among(CASTS, function) => only.clone(),
        ("if", _) => format!("(IF({}))", arguments.join(", ")),
        ("trim", [what, text]) => format!("TRIM(BOTH {what} FROM {text})"),
        ("ltrim", [what, text]) => format!("TRIM(LEADING {what} FROM {text})"),
        ("rtrim", [what, text]) => format!("TRIM(TRAILING {what} FROM {text})"),
        ("extract" | "datepart", [field, source]) => format!("{function}({field} FROM {source})"),
        ("assert_true", [only]) => format!("assert_true({only}, '{only}' is not true!)"),
        ("log", [only]) => format!("LOG(E(), {only})"),
        ("positive", [only]) => format!("(+ {only})"),
        ("not", [only]) => format!("(NOT {only})"),
        ("isnull", [only]) => format!("({only} IS NULL)"),
        ("isnotnull", [only]) => format!("({only} IS NOT NULL)"),
        ("like", [text, pattern]) => like(LikeKind::Like, text, pattern, None),
        ("rlike" | "regexp" | "regexp_like", [text, pattern]) => {
            format!("{}({text}, {pattern})", function.to_uppercase())
        }
        ("unix_timestamp", [_]) => format!("unix_timestamp(current_timestamp(), {TIME_FORMAT})"),
        (
            "first"
            | "first_value"
            | "last"
            | "last_value"
            | "any_value"
            | "approx_count_distinct"
            | "from_json"
            | "to_json"
            | "from_csv"
            | "to_csv"
            | "schema_of_json"
            | "schema_of_csv",
            [first, ..],
        ) => format!("{function}({first})"),
        _ => return None,
    })
}
