//! Sorts, reverses, cuts and joins the elements of an array.

use arrow::array::{AsArray, make_comparator};
use arrow::compute::SortOptions;
use penstock_core::{Error, Result};
use penstock_spark_values::{Arguments, Datum, Expr, Function, Type, comparable};
use rand::seq::SliceRandom;

use super::binding::{array_argument, convert};
use super::comparator::sort_by_lambda;
use super::lists::{Lists, Picked, from_source};
use crate::scalar;

pub fn functions() -> Vec<Function> {
    vec![
        scalar(&["sort_array"], sort_array),
        scalar(&["array_sort"], |arguments| {
            arguments.expect(1..=2)?;
            match arguments.len() {
                1 => sort(&arguments, SortOptions { descending: false, nulls_first: false }),
                _ => sort_by_lambda(arguments),
            }
        }),
        scalar(&["reverse"], reverse),
        scalar(&["shuffle"], shuffle),
        scalar(&["slice"], slice),
        scalar(&["array_compact"], compact),
        scalar(&["array_join"], join),
    ]
}

fn sort_array(arguments: Arguments<'_>) -> Result<Expr> {
    arguments.expect(1..=2)?;
    let ascends = match arguments.len() {
        1 => Some(true),
        _ => arguments.constant(1, &Type::Boolean)?.as_boolean(),
    };
    match ascends {
        Some(ascends) => {
            sort(&arguments, SortOptions { descending: !ascends, nulls_first: ascends })
        }
        None => Ok(Expr::null(array_argument(&arguments, 0)?.0.data_type)),
    }
}

fn sort(arguments: &Arguments<'_>, options: SortOptions) -> Result<Expr> {
    let (array, element) = array_argument(arguments, 0)?;
    element.check_orderable(arguments.name)?;
    let SortOptions { descending, nulls_first } = options;
    let name = format!("sort_array[{options}]");
    Ok(Expr::call(name, vec![array], Type::array(element), move |values, len| {
        let lists = Lists::new(&values[0]);
        let (keys, is_null) = (comparable(&lists.elements)?, lists.null_test());
        // Within an element, a null is always the least.
        let compare =
            make_comparator(&keys, &keys, SortOptions { descending, nulls_first: !descending })?;
        let is_last = |index| is_null(index) != nulls_first;
        let picked = Picked::within(&lists, len, &mut |range, picks| {
            let first = picks.len();
            picks.extend(from_source(0, range));
            picks[first..].sort_by(|&(_, a), &(_, b)| {
                is_last(a).cmp(&is_last(b)).then_with(|| compare(a, b))
            });
        })?;
        picked.arrays(&[&lists.elements])
    }))
}

fn reverse(arguments: Arguments<'_>) -> Result<Expr> {
    arguments.expect(1..=1)?;
    let value = arguments.get(0)?.clone();
    Ok(match value.data_type.clone() {
        result @ Type::Array(_) => Expr::call("reverse", vec![value], result, |values, len| {
            let lists = Lists::new(&values[0]);
            Picked::within(&lists, len, &mut |range, picks| {
                picks.extend(from_source(0, range.rev()))
            })?
            .arrays(&[&lists.elements])
        }),
        Type::Binary => Expr::rowwise("reverse", vec![value], Type::Binary, |rows| {
            rows.write(|bytes: &[u8], out| {
                out.extend(bytes.iter().rev());
                Ok(true)
            })
        }),
        _ => {
            Expr::rowwise("reverse", vec![arguments.to(0, &Type::String)?], Type::String, |rows| {
                rows.write(|text: &str, out| {
                    text.rmatches(|_| true).for_each(|character| out.extend(character.bytes()));
                    Ok(true)
                })
            })
        }
    })
}

fn shuffle(arguments: Arguments<'_>) -> Result<Expr> {
    arguments.expect(1..=2)?;
    if arguments.len() == 2 {
        return Err(Error::unsupported("shuffle with a seed"));
    }
    let (array, element) = array_argument(&arguments, 0)?;
    let call = Expr::lazy_call("shuffle", vec![array], Type::array(element), |arguments, rows| {
        let (lists, mut random) = (Lists::new(&arguments[0].evaluate(rows)?), rand::rng());
        let picked = Picked::within(&lists, rows.len(), &mut |range, picks| {
            let first = picks.len();
            picks.extend(from_source(0, range));
            picks[first..].shuffle(&mut random);
        })?;
        picked.arrays(&[&lists.elements]).map(Datum::Array)
    });
    Ok(call.volatile())
}

fn slice(arguments: Arguments<'_>) -> Result<Expr> {
    arguments.expect(3..=3)?;
    let (array, element) = array_argument(&arguments, 0)?;
    let all = vec![array, arguments.to(1, &Type::Int)?, arguments.to(2, &Type::Int)?];
    Ok(Expr::rowwise("slice", all, Type::array(element), |rows| {
        let lists = Lists::new(&rows.arguments[0]);
        let (starts, lengths) = (rows.reader::<Option<i32>>(1)?, rows.reader::<Option<i32>>(2)?);
        let picked = Picked::new(rows.len, &mut |row, picks| {
            let (Some(range), Some(start), Some(length)) =
                (lists.range(row), starts.get(row), lengths.get(row))
            else {
                return Ok(false);
            };
            let skipped = match start {
                0 => {
                    return Err(Error::bad_value(
                        "slice cannot start at 0; the first element is 1",
                    )
                    .condition("INVALID_PARAMETER_VALUE.START"));
                }
                1.. => start as usize - 1,
                _ => range.len().checked_add_signed(start as isize).unwrap_or(range.len()),
            };
            let length = usize::try_from(length).map_err(|_| {
                Error::bad_value(format!("slice cannot have the length {length}"))
                    .condition("INVALID_PARAMETER_VALUE.LENGTH")
            })?;
            picks.extend(from_source(0, range.skip(skipped).take(length)));
            Ok(true)
        })?;
        picked.arrays(&[&lists.elements])
    }))
}

fn compact(arguments: Arguments<'_>) -> Result<Expr> {
    arguments.expect(1..=1)?;
    let (array, element) = array_argument(&arguments, 0)?;
    Ok(Expr::call("array_compact", vec![array], Type::array(element), |values, len| {
        let lists = Lists::new(&values[0]);
        let is_null = lists.null_test();
        Picked::filtered(&lists, len, |index| !is_null(index))?.arrays(&[&lists.elements])
    }))
}

fn join(arguments: Arguments<'_>) -> Result<Expr> {
    arguments.expect(2..=3)?;
    let (array, element) = array_argument(&arguments, 0)?;
    if element.is_nested() {
        return Err(arguments.mismatch(0, "an array of strings"));
    }
    let mut all = vec![convert(&arguments, array, &Type::array(Type::String))?];
    for index in 1..arguments.len() {
        all.push(arguments.to(index, &Type::String)?);
    }
    Ok(Expr::rowwise("array_join", all, Type::String, |rows| {
        let (lists, separators) = (Lists::new(&rows.arguments[0]), rows.reader::<Option<&str>>(1)?);
        let fillers =
            (rows.arguments.len() == 3).then(|| rows.reader::<Option<&str>>(2)).transpose()?;
        let (texts, is_null) = (lists.elements.as_string_view(), lists.null_test());
        rows.write_rows(&mut |row, out| {
            let filler = fillers.as_ref().map(|fillers| fillers.get(row));
            let (Some(range), Some(separator), None | Some(Some(_))) =
                (lists.range(row), separators.get(row), filler)
            else {
                return Ok(false);
            };
            let part =
                |index| if is_null(index) { filler.flatten() } else { Some(texts.value(index)) };
            for (count, part) in range.filter_map(part).enumerate() {
                out.extend_from_slice(if count > 0 { separator.as_bytes() } else { b"" });
                out.extend_from_slice(part.as_bytes());
            }
            Ok(true)
        })
    }))
}
