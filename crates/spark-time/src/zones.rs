//! The clock, and moves between time zones.

use penstock_core::Result;
use penstock_spark_values::{Arguments, Expr, Prepared, ScalarTable, Settings, Type, Value, Zone};

use crate::in_range;

pub const FUNCTIONS: ScalarTable = &[
    (&["current_timestamp", "now"], |call| clock(call, Type::Timestamp)),
    (&["localtimestamp"], |call| clock(call, Type::TimestampNtz)),
    (&["current_date", "curdate"], |call| clock(call, Type::Date)),
    (&["current_timezone"], |call| call.expect(0..=0).map(|()| session_zone(call.settings))),
    (&["from_utc_timestamp"], |call| shift(call, |zone, time| Some(zone.to_local(time)))),
    (&["to_utc_timestamp"], |call| shift(call, Zone::to_instant)),
    (&["convert_timezone"], convert_timezone),
];

pub fn now(settings: &Settings, output: Type) -> Expr {
    let Settings { now, zone, .. } = *settings;
    let (name, value) = match output {
        Type::Date => ("current_date", zone.date_of(now).into()),
        Type::TimestampNtz => ("localtimestamp", zone.to_local(now)),
        _ => ("current_timestamp", now),
    };
    Expr::literal(Value::Integer(value), output).reading_clock(name)
}

fn clock(call: Arguments<'_>, output: Type) -> Result<Expr> {
    call.expect(0..=0)?;
    Ok(now(call.settings, output))
}

pub fn session_zone(settings: &Settings) -> Expr {
    let set = settings.get("spark.sql.session.timeZone");
    Expr::string(set.map_or_else(|| settings.zone.to_string(), str::to_owned))
}

fn shift(call: Arguments<'_>, shift: fn(Zone, i64) -> Option<i64>) -> Result<Expr> {
    let arguments = call.typed(2, &[Type::Timestamp, Type::String])?;
    let zones = Prepared::new(&arguments[1], Zone::parse);
    Ok(Expr::rowwise(call.name, arguments, Type::Timestamp, move |rows| {
        let mut zones = zones.cursor();
        rows.map(|(time, id): (i64, &str)| in_range(shift(*zones.get(id)?, time)))
    }))
}

fn convert_timezone(mut call: Arguments<'_>) -> Result<Expr> {
    call.expect(2..=3)?;
    if call.len() == 2 {
        call.all.insert(0, session_zone(call.settings).into());
    }
    let arguments = call.typed(3, &[Type::String, Type::String, Type::TimestampNtz])?;
    let [sources, targets] = [0, 1].map(|index| Prepared::new(&arguments[index], Zone::parse));
    Ok(Expr::rowwise(call.name, arguments, Type::TimestampNtz, move |rows| {
        let (mut sources, mut targets) = (sources.cursor(), targets.cursor());
        rows.map(|(source, target, local): (&str, &str, i64)| {
            let (source, target) = (sources.get(source)?, targets.get(target)?);
            in_range(source.to_instant(local).map(|instant| target.to_local(instant)))
        })
    }))
}
