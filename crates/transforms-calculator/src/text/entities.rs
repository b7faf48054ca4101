//! The character entities of HTML 4.

use std::collections::HashMap;
use std::sync::LazyLock;

/// In the order of their characters. A name without a hexadecimal code follows the one before it.
const NAMES: &str = "\
    22:quot 26:amp 3c:lt 3e:gt a0:nbsp iexcl cent pound curren yen brvbar sect uml copy ordf \
    laquo not shy reg macr deg plusmn sup2 sup3 acute micro para middot cedil sup1 ordm raquo \
    frac14 frac12 frac34 iquest Agrave Aacute Acirc Atilde Auml Aring AElig Ccedil Egrave Eacute \
    Ecirc Euml Igrave Iacute Icirc Iuml ETH Ntilde Ograve Oacute Ocirc Otilde Ouml times Oslash \
    Ugrave Uacute Ucirc Uuml Yacute THORN szlig agrave aacute acirc atilde auml aring aelig \
    ccedil egrave eacute ecirc euml igrave iacute icirc iuml eth ntilde ograve oacute ocirc \
    otilde ouml divide oslash ugrave uacute ucirc uuml yacute thorn yuml 152:OElig oelig \
    160:Scaron scaron 178:Yuml 192:fnof 2c6:circ 2dc:tilde 391:Alpha Beta Gamma Delta Epsilon \
    Zeta Eta Theta Iota Kappa Lambda Mu Nu Xi Omicron Pi Rho 3a3:Sigma Tau Upsilon Phi Chi Psi \
    Omega 3b1:alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi omicron \
    pi rho sigmaf sigma tau upsilon phi chi psi omega 3d1:thetasym upsih 3d6:piv 2002:ensp emsp \
    2009:thinsp 200c:zwnj zwj lrm rlm 2013:ndash mdash 2018:lsquo rsquo sbquo 201c:ldquo rdquo \
    bdquo 2020:dagger Dagger bull 2026:hellip 2030:permil 2032:prime Prime 2039:lsaquo rsaquo \
    203e:oline 2044:frasl 20ac:euro 2111:image 2118:weierp 211c:real 2122:trade 2135:alefsym \
    2190:larr uarr rarr darr harr 21b5:crarr 21d0:lArr uArr rArr dArr hArr 2200:forall 2202:part \
    exist 2205:empty 2207:nabla isin notin 220b:ni 220f:prod 2211:sum minus 2217:lowast \
    221a:radic 221d:prop infin 2220:ang 2227:and or cap cup int 2234:there4 223c:sim 2245:cong \
    2248:asymp 2260:ne equiv 2264:le ge 2282:sub sup nsub 2286:sube supe 2295:oplus 2297:otimes \
    22a5:perp 22c5:sdot 2308:lceil rceil lfloor rfloor 2329:lang rang 25ca:loz 2660:spades \
    2663:clubs 2665:hearts diams";

fn entities() -> impl Iterator<Item = (char, &'static str)> {
    let mut previous = 0;
    NAMES.split(' ').filter_map(move |entry| {
        let (code, name) = match entry.split_once(':') {
            Some((code, name)) => (u32::from_str_radix(code, 16).ok()?, name),
            None => (previous + 1, entry),
        };
        previous = code;
        Some((char::from_u32(code)?, name))
    })
}

pub(super) fn name_of(c: char) -> Option<&'static str> {
    static BY_CHAR: LazyLock<HashMap<char, &str>> = LazyLock::new(|| entities().collect());
    if c.is_ascii() && !matches!(c, '"' | '&' | '<' | '>') {
        return None;
    }
    BY_CHAR.get(&c).copied()
}

pub(super) fn char_named(name: &str) -> Option<char> {
    static BY_NAME: LazyLock<HashMap<&str, char>> =
        LazyLock::new(|| entities().map(|(c, name)| (name, c)).collect());
    BY_NAME.get(name).copied()
}
