//! Makes strings of others.

use arrow::array::{
    Array, ArrayRef, AsArray, ListArray, StringViewArray, UInt32Array, new_null_array,
};
use arrow::compute::interleave;
use arrow::datatypes::Int32Type;
use penstock_core::{Error, Result};
use penstock_spark_values::{
    Arguments, Datum, Expr, Reader, Rows, Rowwise, ScalarTable, Type, check_length,
};

pub const FUNCTIONS: ScalarTable = &[
    (&["concat_ws"], concat_ws),
    (&["elt"], elt),
    (&["repeat"], |call| Ok(repeat(call.typed(2, &[Type::String, Type::Int])?))),
    (&["space"], |call| {
        Ok(repeat([vec![Expr::string(" ")], call.typed(1, &[Type::Int])?].concat()))
    }),
    (&["chr", "char"], chr),
];

fn concat_ws(call: Arguments<'_>) -> Result<Expr> {
    call.expect(1..=usize::MAX)?;
    let arguments = (0..call.len()).map(|index| match call.get(index)?.data_type {
        Type::Array(_) if index > 0 => call.to(index, &Type::array(Type::String)),
        _ => call.to(index, &Type::String),
    });
    Ok(Expr::rowwise("concat_ws", arguments.collect::<Result<_>>()?, Type::String, join))
}

enum Piece<'a> {
    One(Reader<'a, Option<&'a str>>),
    Many(&'a Datum, &'a ListArray, &'a StringViewArray),
}

fn join(rows: Rowwise<'_>) -> Result<ArrayRef> {
    let separators = rows.reader::<Option<&str>>(0)?;
    let pieces = rows.arguments.iter().skip(1).map(|own| match own.values().as_list_opt::<i32>() {
        Some(lists) => Ok(Piece::Many(own, lists, lists.values().as_string_view())),
        None => Reader::new(own).map(Piece::One),
    });
    let pieces = pieces.collect::<Result<Vec<_>>>()?;
    rows.write_rows(&mut |row, out| {
        let Some(separator) = separators.get(row) else { return Ok(false) };
        let mut before = "";
        let mut append = |text: &str| {
            out.extend_from_slice(std::mem::replace(&mut before, separator).as_bytes());
            out.extend_from_slice(text.as_bytes());
        };
        for piece in &pieces {
            match piece {
                Piece::One(reader) => reader.get(row).into_iter().for_each(&mut append),
                Piece::Many(datum, lists, elements) if lists.is_valid(datum.index(row)) => {
                    let (offsets, at) = (lists.value_offsets(), datum.index(row));
                    let all = offsets[at] as usize..offsets[at + 1] as usize;
                    all.filter(|at| elements.is_valid(*at))
                        .for_each(|at| append(elements.value(at)));
                }
                Piece::Many(..) => {}
            }
        }
        Ok(true)
    })
}

fn elt(call: Arguments<'_>) -> Result<Expr> {
    call.expect(2..=usize::MAX)?;
    let is_binary = call.all[1..].iter().all(|own| own.expr.data_type == Type::Binary);
    let output = if is_binary { Type::Binary } else { Type::String };
    let arguments =
        (0..call.len()).map(|at| call.to(at, if at == 0 { &Type::Int } else { &output }));
    let (arguments, is_strict) = (arguments.collect::<Result<_>>()?, call.settings.ansi);
    Ok(Expr::lazy_call("elt", arguments, output, move |all, rows| choose(all, rows, is_strict)))
}

/// Each choice is evaluated only for the rows that pick it.
fn choose(arguments: &[Expr], rows: &Rows, is_strict: bool) -> Result<Datum> {
    let choices = &arguments[1..];
    let (mut pickers, mut sources) = (vec![Vec::new(); choices.len()], Vec::new());
    for (row, number) in arguments[0].array(rows)?.as_primitive::<Int32Type>().iter().enumerate() {
        sources.push(match number {
            Some(number @ 1..) if number as usize <= choices.len() => {
                let own = &mut pickers[number as usize - 1];
                own.push(row as u32);
                (number as usize, own.len() - 1)
            }
            Some(number) if is_strict => {
                let message =
                    format!("elt has {} values, so none is number {number}", choices.len());
                return Err(Error::bad_value(message).condition("INVALID_ARRAY_INDEX"));
            }
            _ => (0, 0),
        });
    }
    let mut values = vec![new_null_array(&choices[0].data_type.arrow(), 1)];
    for (choice, own) in choices.iter().zip(pickers) {
        values.push(choice.array(&rows.take_for(choice, &UInt32Array::from(own))?)?);
    }
    let values = Vec::from_iter(values.iter().map(AsRef::as_ref));
    Ok(Datum::Array(interleave(&values, &sources)?))
}

fn repeat(arguments: Vec<Expr>) -> Expr {
    Expr::rowwise("repeat", arguments, Type::String, |rows| {
        rows.map(|(text, times): (&str, i32)| {
            let times = times.max(0) as usize;
            check_length(text.len().saturating_mul(times), "repeat")?;
            Ok(Some(text.repeat(times)))
        })
    })
}

fn chr(call: Arguments<'_>) -> Result<Expr> {
    Ok(Expr::rowwise("chr", call.typed(1, &[Type::Long])?, Type::String, |rows| {
        rows.write(|code: i64, out| {
            if code >= 0 {
                out.extend_from_slice(char::from(code as u8).encode_utf8(&mut [0; 2]).as_bytes());
            }
            Ok(true)
        })
    }))
}
