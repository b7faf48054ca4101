//! Internet addresses, which a column holds as Java's `getHostAddress` spells them.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

/// Host names other than `localhost` are not looked up.
pub(super) fn canonical(text: &str) -> Option<String> {
    let bare = text.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')).unwrap_or(text);
    let address = match bare.parse::<u32>() {
        Ok(bits) => Ipv4Addr::from_bits(bits).into(),
        Err(_) if bare.eq_ignore_ascii_case("localhost") => Ipv4Addr::LOCALHOST.into(),
        Err(_) => bare.parse().ok()?,
    };
    Some(spell(address))
}

pub(super) fn from_integer(value: i64) -> String {
    spell(match value > u32::MAX.into() {
        true => Ipv6Addr::from_bits(value as u128).into(),
        false => Ipv4Addr::from_bits(value as u32).into(),
    })
}

/// The address as one number.
pub(crate) fn address_bits(text: &str) -> u128 {
    match text.parse() {
        Ok(IpAddr::V4(address)) => address.to_bits().into(),
        Ok(IpAddr::V6(address)) => address.to_bits(),
        Err(_) => 0,
    }
}

fn spell(address: IpAddr) -> String {
    match address.to_canonical() {
        IpAddr::V4(address) => address.to_string(),
        IpAddr::V6(address) => address.segments().map(|group| format!("{group:x}")).join(":"),
    }
}
