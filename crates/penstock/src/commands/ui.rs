//! `penstock ui`

use std::io::IsTerminal;
use std::net::{Ipv4Addr, SocketAddr};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Arc;

use clap::Args;
use penstock_core::{Error, Result};
use penstock_rest::{Api, Assets, Listener, session_endpoints};
use penstock_studio::answers::{Plugin, Plugins};
use penstock_studio::{Configuration, FileKind, Studio};

use crate::exit::Exit;
use crate::{session, terminal};

const USUAL_PORT: u16 = 7879;
const PROJECT_MARKS: [&str; 3] =
    ["project-config.json", "spark-pipeline.yml", "spark-pipeline.yaml"];

#[derive(Args)]
#[command(after_help = "Examples:
  penstock ui
  penstock ui shop/orders.hpl -e dev --no-open")]
pub struct UiCommand {
    /// A folder, or a file to open within its project [default: the current folder]
    path: Option<PathBuf>,
    /// 0 takes any that is free [default: 7879, or else any]
    #[arg(long, value_name = "N")]
    port: Option<u16>,
    /// Only print the address, and start no browser
    #[arg(long)]
    no_open: bool,
    /// A lifecycle environment's name, or its configuration file
    #[arg(short, long, value_name = "NAME")]
    environment: Option<String>,
}

impl UiCommand {
    pub fn execute(self) -> Result<Exit> {
        if penstock_console::FILES.is_empty() {
            return Err(Error::unsupported(Assets::MISSING));
        }
        let (root, file) = root_and_file(self.path.as_deref().unwrap_or(Path::new(".")))?;
        let bind = |port| {
            let address = SocketAddr::from((Ipv4Addr::LOCALHOST, port));
            Listener::bind(address, None)
                .map_err(|e| Error::io("listen on", address.to_string(), e))
        };
        let listener = self.port.map_or_else(|| bind(USUAL_PORT).or_else(|_| bind(0)), bind)?;
        let mut page = url::Url::parse(&listener.url()).map_err(Error::internal)?;
        if let Some(file) = file {
            page.set_path("edit");
            page.query_pairs_mut().append_pair("file", &file.to_string_lossy());
        }
        // Tasks work in another folder.
        let whole = |name: String| match Path::new(&name).canonicalize() {
            Ok(path) if path.is_file() => path.to_string_lossy().into_owned(),
            _ => name,
        };
        let (program, environment) =
            (std::env::current_exe().map_err(Error::internal)?, self.environment.map(whole));
        let studio = Arc::new(Studio::new(Configuration { program, root, environment, plugins }));
        let api = Api {
            state: studio.clone(),
            endpoints: penstock_studio::endpoints()
                .into_iter()
                .chain(session_endpoints())
                .collect(),
            host_names: Vec::new(),
            is_secure: false,
            assets: Assets(penstock_console::FILES),
        };
        let announce = || drop(std::thread::spawn(move || invite(&studio, &page, !self.no_open)));
        listener.serve(api, announce).map_err(Error::internal).map(|()| Exit::Success)
    }
}

/// A file's root is its project, or else its folder.
fn root_and_file(given: &Path) -> Result<(PathBuf, Option<PathBuf>)> {
    let path = given.canonicalize().map_err(|cause| Error::io("open", given, cause))?;
    let Some(folder) = path.parent().filter(|_| !path.is_dir()) else { return Ok((path, None)) };
    if FileKind::of(&path).is_none() {
        let error = Error::invalid(format!("the console cannot open {}", given.display()));
        return Err(error.hint("name a folder, a .hpl, a .hwf, a .sql or a spark-pipeline.yml"));
    }
    let is_project = |own: &&Path| PROJECT_MARKS.iter().any(|mark| own.join(mark).is_file());
    let root = folder.ancestors().find(is_project).unwrap_or(folder);
    Ok((root.to_owned(), path.strip_prefix(root).ok().map(Path::to_owned)))
}

/// Prints an address that works once, and another for each line that is typed.
fn invite(studio: &Studio, page: &url::Url, opens: bool) {
    let print_address = || {
        let mut address = page.clone();
        address.query_pairs_mut().append_pair("token", &studio.new_ticket());
        terminal::print(&format!("{address}\n")).ok();
        address
    };
    let (address, input) = (print_address(), std::io::stdin());
    if opens {
        let opener = if cfg!(target_os = "macos") { "open" } else { "xdg-open" };
        let mut browser = Command::new(opener);
        browser
            .arg(address.as_str())
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .stderr(Stdio::null());
        // Without a desktop, the printed address has to do.
        std::thread::spawn(move || browser.status());
    }
    // To read from the terminal would stop a process that runs in the background.
    let is_asked = input.is_terminal()
        && rustix::termios::tcgetpgrp(&input).is_ok_and(|own| own == rustix::process::getpgrp());
    let more = if is_asked { ", and Enter prints another" } else { "" };
    terminal::say(&format!("serving until Ctrl-C; the address works once{more}"));
    if is_asked {
        input.lines().map_while(Result::ok).for_each(|_| drop(print_address()));
    }
}

fn plugins() -> Plugins {
    let plugin =
        |ids, schema: fn() -> schemars::Schema| Plugin { ids, schema: schema().to_value() };
    Plugins {
        transforms: session::registry().plugins().iter().map(|p| plugin(p.ids, p.schema)).collect(),
        actions: session::actions().iter().map(|own| plugin(own.ids, own.schema)).collect(),
    }
}
