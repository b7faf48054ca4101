//! Takes a URI apart as `java.net.URI` does: strictly, by RFC 2396, and without changing any part.

use std::net::Ipv6Addr;

#[derive(Default)]
pub struct Uri<'a> {
    pub scheme: Option<&'a str>,
    pub authority: Option<&'a str>,
    pub user: Option<&'a str>,
    pub host: Option<&'a str>,
    pub path: Option<&'a str>,
    pub query: Option<&'a str>,
    /// The path with the query.
    pub file: Option<&'a str>,
    pub fragment: Option<&'a str>,
}

// What each part may hold besides letters, digits, marks and escapes.
const IN_ANY: &str = ";/?:@&=+$,[]";
const IN_PATH: &str = ";/:@&=+$,";
const IN_AUTHORITY: &str = ";:@&=+$,";
const IN_USER: &str = ";:&=+$,";

impl<'a> Uri<'a> {
    pub fn parse(text: &'a str) -> Option<Self> {
        let (mut rest, fragment) = cut(text, '#');
        let mut uri = Self { fragment, ..Self::default() };
        require(fragment.is_none_or(|own| holds_only(own, IN_ANY)))?;
        if let Some((scheme, after)) =
            rest.split_once(':').filter(|own| !own.0.contains(['/', '?']))
        {
            require(
                scheme.starts_with(|own: char| own.is_ascii_alphabetic()) && is_word(scheme, "+-."),
            )?;
            (uri.scheme, rest) = (Some(scheme), after);
            if !rest.starts_with('/') {
                return (!rest.is_empty() && holds_only(rest, IN_ANY)).then_some(uri);
            }
        }
        if let Some(after) = rest.strip_prefix("//") {
            let authority;
            (authority, rest) = after.split_at(after.find(['/', '?']).unwrap_or(after.len()));
            require(!after.is_empty() || fragment.is_some())?;
            uri.authority = Some(authority).filter(|own| !own.is_empty());
            match server(authority) {
                Some((user, host)) => (uri.user, uri.host) = (user, Some(host)),
                None => require(holds_only(authority, IN_AUTHORITY))?,
            }
        }
        let (path, query) = cut(rest, '?');
        require(holds_only(path, IN_PATH) && query.is_none_or(|own| holds_only(own, IN_ANY)))?;
        Some(Self { path: Some(path), query, file: Some(rest), ..uri })
    }
}

fn require(holds: bool) -> Option<()> {
    holds.then_some(())
}

fn cut(text: &str, separator: char) -> (&str, Option<&str>) {
    text.split_once(separator).map_or((text, None), |(before, after)| (before, Some(after)))
}

pub fn has_valid_escapes(text: &str) -> bool {
    let is_valid = |after: &str| after.bytes().take(2).filter(u8::is_ascii_hexdigit).count() == 2;
    text.split('%').skip(1).all(is_valid)
}

fn holds_only(text: &str, allowed: &str) -> bool {
    let is_allowed = |own: char| match own.is_ascii() {
        true => own.is_ascii_alphanumeric() || "_-!.~'()*%".contains(own) || allowed.contains(own),
        false => !own.is_control() && !own.is_whitespace(),
    };
    text.chars().all(is_allowed) && has_valid_escapes(text)
}

fn is_word(text: &str, allowed: &str) -> bool {
    !text.is_empty() && text.chars().all(|own| own.is_ascii_alphanumeric() || allowed.contains(own))
}

fn is_digits(text: &str) -> bool {
    text.bytes().all(|own| own.is_ascii_digit())
}

/// The user and the host, if the authority is `[user@]host[:port]`.
fn server(authority: &str) -> Option<(Option<&str>, &str)> {
    let (user, rest) =
        authority.split_once('@').map_or((None, authority), |own| (Some(own.0), own.1));
    let end = if rest.starts_with('[') {
        rest.find(']')? + 1
    } else {
        rest.find(':').unwrap_or(rest.len())
    };
    let (host, port) = rest.split_at(end);
    let port = if port.is_empty() { port } else { port.strip_prefix(':')? };
    require(port.is_empty() || is_digits(port) && port.parse::<i32>().is_ok())?;
    (is_host(host) && user.is_none_or(|own| holds_only(own, IN_USER))).then_some((user, host))
}

fn is_host(host: &str) -> bool {
    if let Some(address) = host.strip_prefix('[').and_then(|own| own.strip_suffix(']')) {
        let (address, scope) = cut(address, '%');
        return address.parse::<Ipv6Addr>().is_ok() && scope.is_none_or(|own| is_word(own, "_."));
    }
    let is_ipv4 = host.split('.').count() == 4
        && host.split('.').all(|own| is_digits(own) && own.parse::<u8>().is_ok());
    let name = host.strip_suffix('.').unwrap_or(host);
    let is_label = |own: &str| is_word(own, "-") && !own.starts_with('-') && !own.ends_with('-');
    let top = name.rsplit_once('.').map(|own| own.1);
    is_ipv4
        || name.split('.').all(is_label)
            && top.is_none_or(|own| own.starts_with(|first: char| first.is_ascii_alphabetic()))
}
