//! A server that lives as long as its case.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Command, Stdio};

use super::Result;

pub struct Server {
    pub port: String,
    child: Child,
}

impl Server {
    pub fn start(arguments: &[String], project: &Path) -> Result<Self> {
        let child = Command::new("python3")
            .args(["-c", include_str!("servers.py")])
            .args(arguments)
            .current_dir(project)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()?;
        let mut server = Self { port: String::new(), child };
        let output = server.child.stdout.take().ok_or("the server has no output")?;
        server.port = BufReader::new(output).lines().next().ok_or("the server did not start")??;
        Ok(server)
    }
}

impl Drop for Server {
    /// Waiting closes the server's standard input, on which it ends.
    fn drop(&mut self) {
        self.child.wait().ok();
    }
}
