#![cfg(test)]

use std::path::Path;

use penstock_core::{Code, redact};
use penstock_hop_model::{
    Parameter, Unresolved, Variables, activate_parameters, file_url, local_path, password,
};

#[test]
fn every_syntax_resolves_in_order() {
    let variables = Variables::from_iter([("A", "${B}!"), ("B", "41"), ("N", "B"), ("W", "%%B%%")]);
    for (text, wanted) in [
        ("${A} %%B%% ${a}", "41! 41 ${a}"),
        ("${%%N%%} ${${N}}", "41 ${${N}}"),
        ("${W}", "%%B%%"),
        ("$[${B},62]$[24]{B}", "Ab${B}"),
        ("$[E9]$[x]$[41", "\u{fffd}\0$[41"),
        ("${B} ${B", "41 ${B"),
    ] {
        assert_eq!(variables.resolve(text), wanted, "{text}");
    }
}

#[test]
fn endless_and_explosive_references_are_refused() {
    let circle = Variables::from_iter([("A", "${B}"), ("B", "x${A}")]);
    assert_eq!(circle.try_resolve("${A}").unwrap_err().code, Code::Invalid);
    assert_eq!(circle.resolve("${A}"), "${A}");

    let doubling = (1..40).map(|n| (format!("V{n}"), format!("${{V{}}}", n - 1).repeat(2)));
    let mut variables = Variables::from_iter(doubling);
    variables.set("V0", "x".repeat(1000));
    assert_eq!(variables.try_resolve("${V39}").unwrap_err().code, Code::Limit);
}

#[test]
fn what_stays_unresolved_is_listed() {
    let variables = Variables::from_iter([("A", "${B}/#{vault:db:user}")]);
    let wanted = [Unresolved::Variable("B".into()), Unresolved::Resolver("vault".into())];
    assert_eq!(variables.unresolved("${A}"), wanted);
}

#[test]
fn a_parameter_takes_what_is_given_then_a_variable_then_its_default() {
    let declared = ["given", "emptied", "inherited", "unset"].map(|name| Parameter {
        name: name.into(),
        default: "default".into(),
        ..Default::default()
    });
    let given =
        [("given", "1"), ("emptied", ""), ("extra", "2")].map(|(n, v)| (n.into(), v.into()));
    let mut variables =
        Variables::from_iter([("given", "0"), ("emptied", "0"), ("inherited", "0")]);
    activate_parameters(&declared, &given, &mut variables);
    let resolved = variables.resolve("${given} ${emptied} ${inherited} ${unset} ${extra}");
    assert_eq!(resolved, "1 default 0 default 2");
}

#[test]
fn passwords_are_decoded_and_masked() {
    let stored = "Encrypted 2be98afc86aa7f2e4bb18bd63c99dbdde";
    let variables =
        Variables::from_iter([("P", stored), ("API_TOKEN", "t0k3n"), ("TOKEN_URL", "here")]);
    assert_eq!(password(&variables, "${P}").unwrap().expose(), "password");
    assert_eq!(password(&variables, "as typed").unwrap().expose(), "as typed");
    assert_eq!(password(&variables, "Encrypted ").unwrap().expose(), "");
    assert_eq!(password(&variables, "Encrypted xyz").unwrap_err().code, Code::Invalid);
    assert_eq!(redact("t0k3n here"), "******** here");

    let aes = Variables::from_iter([("HOP_PASSWORD_ENCODER_PLUGIN", "AES2")]);
    assert_eq!(password(&aes, "AES2 abcd").unwrap_err().code, Code::Unsupported);
}

#[test]
fn file_names_become_paths() {
    for name in ["/a b/c", "\\a b\\x\\..\\c", "file:///a%20b/./c", "file:/a b//c"] {
        assert_eq!(local_path(name).unwrap(), Path::new("/a b/c"), "{name}");
    }
    let odd = Path::new("/100%20/a:b");
    assert_eq!(local_path(&file_url(odd)).unwrap(), odd);
    assert_eq!(local_path("zip:/a.zip!/b").unwrap_err().code, Code::Unsupported);
    let remote = local_path("sftp://ann:hunter2@host/a").unwrap_err();
    assert_eq!(remote.message, "the file system sftp: in \"sftp://host/a\"");
}
