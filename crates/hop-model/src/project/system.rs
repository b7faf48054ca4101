//! The variables that Hop takes from its process and from the Java runtime.

use std::env;

use crate::Variables;

/// The defaults of those of Hop's own variables that can change a result.
const DEFAULTS: [(&str, &str); 11] = [
    ("HOP_AGGREGATION_ALL_NULLS_ARE_ZERO", "N"),
    ("HOP_AGGREGATION_MIN_NULL_IS_VALUED", "N"),
    ("HOP_ALLOW_EMPTY_FIELD_NAMES_AND_TYPES", "N"),
    ("HOP_EMPTY_STRING_DIFFERS_FROM_NULL", "N"),
    ("HOP_FILE_OUTPUT_MAX_STREAM_COUNT", "1024"),
    ("HOP_FILE_OUTPUT_MAX_STREAM_LIFE", "0"),
    ("HOP_JSON_INPUT_INCLUDE_NULLS", "Y"),
    ("HOP_LENIENT_STRING_TO_NUMBER_CONVERSION", "N"),
    ("HOP_MAX_LOG_SIZE_IN_LINES", "0"),
    ("HOP_PASSWORD_ENCODER_PLUGIN", "Hop"),
    ("HOP_SPLIT_FIELDS_REMOVE_ENCLOSURE", "N"),
];

const OPTIONS: &str = "HOP_OPTIONS";

/// Later ones win: defaults, Java's properties, `HOP_*` from the environment, `-D` in `HOP_OPTIONS`.
pub(super) fn system_variables() -> Variables {
    let mut variables = Variables::from_iter(DEFAULTS);
    set_platform(&mut variables);
    set_user(&mut variables);
    let environment = env::vars_os()
        .filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)));
    variables.extend(environment.filter(|(name, _)| name.starts_with("HOP_") && name != OPTIONS));
    variables.extend(definitions(&env::var(OPTIONS).unwrap_or_default()));
    variables
}

fn set_platform(variables: &mut Variables) {
    let system = match env::consts::OS {
        "linux" => "Linux",
        "macos" => "Mac OS X",
        other => other,
    };
    let processor = if env::consts::ARCH == "x86_64" { "amd64" } else { env::consts::ARCH };
    variables.extend([
        ("os.name", system),
        ("os.arch", processor),
        ("file.separator", std::path::MAIN_SEPARATOR_STR),
        ("path.separator", ":"),
        ("line.separator", "\n"),
        ("file.encoding", "UTF-8"),
        ("HOP_PLATFORM_OS", if system == "Mac OS X" { "Darwin" } else { system }),
        ("HOP_PLATFORM_RUNTIME", "Run"),
    ]);
}

fn set_user(variables: &mut Variables) {
    let folders = [
        ("java.io.tmpdir", Some(env::temp_dir().components().collect())),
        ("user.home", env::home_dir()),
        ("user.dir", env::current_dir().ok()),
    ];
    for (name, folder) in folders {
        variables.extend(folder.map(|folder| (name, folder.to_string_lossy().into_owned())));
    }
    // Java gives "?" for a user without a name.
    variables
        .set("user.name", first_set(&["USER", "LOGNAME", "USERNAME"]).as_deref().unwrap_or("?"));
    let locale = first_set(&["LC_ALL", "LC_MESSAGES", "LANG"]).unwrap_or_default();
    let locale = locale.split(['.', '@']).next().and_then(|name| name.split_once('_'));
    variables.set("user.language", locale.map_or("en", |(language, _)| language));
    variables.extend(locale.map(|(_, country)| ("user.country", country)));
}

fn first_set(names: &[&str]) -> Option<String> {
    names.iter().filter_map(|name| env::var(name).ok()).find(|value| !value.is_empty())
}

/// The `-Dname=value` words of Java options. Quotes keep a value with spaces together.
fn definitions(options: &str) -> impl Iterator<Item = (String, String)> {
    let mut in_quotes = false;
    let words = options.split(move |character: char| {
        in_quotes ^= character == '"';
        character.is_whitespace() && !in_quotes
    });
    words.filter_map(|word| {
        let word = word.replace('"', "");
        let definition = word.strip_prefix("-D")?;
        let (name, value) = definition.split_once('=').unwrap_or((definition, ""));
        Some((name.to_owned(), value.to_owned()))
    })
}

#[cfg(test)]
mod tests {
    use super::definitions;

    #[test]
    fn only_definitions_are_taken_from_java_options() {
        let found: Vec<_> = definitions(r#"-Xmx2g  -Da=1=2 -Db="x y" -Dc"#).collect();
        let wanted = [("a", "1=2"), ("b", "x y"), ("c", "")];
        assert_eq!(found, wanted.map(|(name, value)| (name.to_owned(), value.to_owned())));
    }
}
