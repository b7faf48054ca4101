//! `from_csv`, `to_csv` and `schema_of_csv`.

use arrow::array::{Array, AsArray};
use penstock_core::{Error, Result};
use penstock_spark_values::{Arguments, Expr, Field, Type, nested};

use super::Csv;
use super::write::Writer;
use crate::functions::{options_at, sample, schema_at};
use crate::malformed::Malformed;

pub fn from_csv(call: Arguments<'_>) -> Result<Expr> {
    call.expect(2..=3)?;
    let (output, (options, name)) = (schema_at(&call, 1)?, options_at(&call, 2)?);
    let Type::Struct(fields) = output.clone() else {
        let message = format!("from_csv reads a struct, not {output}");
        return Err(Error::invalid(message).condition("INVALID_SCHEMA.NON_STRUCT_TYPE"));
    };
    if let Some(nested) = fields.iter().find(|field| field.data_type.is_nested()) {
        let message = format!("from_csv cannot read {}", nested.data_type);
        return Err(Error::invalid(message).condition("UNSUPPORTED_DATATYPE"));
    }
    let reader = Csv::new(&options, call.settings)?.reader(&fields)?;
    reader.csv.policy.refuse_dropping(call.name)?;
    let wanted = Vec::from_iter(0..fields.len());
    Ok(Expr::call(name, vec![call.to(0, &Type::String)?], output, move |values, len| {
        let texts = values[0].values().as_string_view();
        let records = Vec::from_iter(texts.iter().map(|text| text.unwrap_or_default().as_bytes()));
        let mut malformed = Malformed::new(reader.csv.policy.mode, len);
        let positions = reader.positions(&wanted);
        let mut split = reader.csv.fields(&records, &positions, false, &mut malformed.doubts);
        for row in (0..len).filter(|&row| texts.is_null(row)) {
            split.counts[row] = positions.len();
        }
        let columns = reader.columns(split, &wanted, &mut malformed, &|row| records[row])?;
        if let Some((_, error)) = malformed.failure() {
            return Err(error);
        }
        nested::structs(&fields, columns, texts.nulls().cloned(), len)
    }))
}

pub fn to_csv(call: Arguments<'_>) -> Result<Expr> {
    call.expect(1..=2)?;
    let (value, (options, name)) = (call.get(0)?.clone(), options_at(&call, 1)?);
    let Type::Struct(fields) = value.data_type.clone() else {
        return Err(call.mismatch(0, "a struct"));
    };
    if value.data_type.has_variant() {
        return Err(Error::invalid("to_csv cannot write a variant")
            .condition("DATATYPE_MISMATCH.UNSUPPORTED_INPUT_TYPE"));
    }
    let writer = Writer::new(&options, call.settings)?;
    Ok(Expr::rowwise(name, vec![value], Type::String, move |rows| {
        rows.write_rows(&mut |row, out| {
            writer.write(rows.arguments[0].value(&rows.types[0], row).items(), &fields, out)?;
            Ok(!out.is_empty())
        })
    }))
}

pub fn schema_of_csv(call: Arguments<'_>) -> Result<Expr> {
    let (text, (options, _)) = (sample(&call)?, options_at(&call, 1)?);
    let csv = Csv::new(&options, call.settings)?;
    let inference = csv.inference()?;
    let field = |(index, value): (usize, Option<String>)| {
        let mut found = Type::Null;
        inference.observe(&mut found, &value.unwrap_or_default());
        Field::new(format!("_c{index}"), if found == Type::Null { Type::String } else { found })
    };
    let fields = csv.values(text.as_bytes()).into_iter().enumerate().map(field);
    Ok(Expr::string(Type::structure(fields).to_sql("STRUCT")))
}
