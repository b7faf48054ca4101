//! The examples at the end of `--help`.

/// Each is shown for the command that it starts with.
const EXAMPLES: &[(&str, &str)] = &[
    ("init --name shop", "a SQL project, with data"),
    ("init --name orders --kind hop", "a Hop project"),
    ("run shop", "refresh a SQL project's tables"),
    ("run shop --continuous", "and keep them current"),
    ("run nightly.hwf -e prod -p DAY=2026-03-01", "with the flags of hop-run"),
    ("run orders.hpl --runner flink", "on Flink"),
    ("check my-hop-project", "what can run, and every problem"),
    ("check orders.hpl --format json", "for scripts"),
    ("dry-run --spec shop/spark-pipeline.yml", "resolve every flow"),
    ("test --junit results.xml", "all unit tests of the project around"),
    ("preview orders.hpl --at revenue -n 5", "five rows of a transform"),
    ("ui shop/orders.hpl", "edit, preview and run it in a browser"),
    ("explain shop --format dot", "the graph, for Graphviz"),
    ("sql \"SELECT * FROM read_files('orders.csv')\"", "query a file"),
    ("sql --warehouse shop/warehouse \"SHOW TABLES\"", "a project's tables"),
    ("describe CSVInput", "a transform's settings"),
    ("describe functions", "SQL's functions"),
    ("job-server flink --port 8099", "stays warm for --runner beam"),
    ("serve --data /var/lib/penstock", "on 127.0.0.1:7878"),
    ("restore penstock.zip --data restored", "then serve that folder"),
    ("pipeline list", "each with its state"),
    ("job logs shop", "of a pipeline's last job"),
    ("catalog create raw --location /data/raw", "Delta tables that others write"),
    ("token create ci --role deployer", "shown this once"),
    ("backup penstock.zip", "while the server runs"),
    ("completions bash", "save it where the shell looks for such files"),
];

/// For the help of the program itself.
const FIRST_STEPS: [usize; 5] = [0, 2, 6, 4, 11];

pub fn with_examples(program: clap::Command) -> clap::Command {
    program.after_help(section(FIRST_STEPS.map(|at| &EXAMPLES[at]))).mut_subcommands(|command| {
        let own = Vec::from_iter(
            EXAMPLES.iter().filter(|(line, _)| line.split(' ').next() == Some(command.get_name())),
        );
        if own.is_empty() { command } else { command.after_help(section(own)) }
    })
}

fn section<'a>(examples: impl IntoIterator<Item = &'a (&'a str, &'a str)>) -> String {
    let lines =
        examples.into_iter().map(|(line, remark)| format!("\n  penstock {line:<46} # {remark}"));
    format!("Examples:{}", String::from_iter(lines))
}
