//! `statusfold completions`.

use clap::{Args, Command};
use clap_complete::Shell;

use super::{args::Failure, output};
use crate::api::NAME;

#[derive(Args)]
#[command(after_help = "Examples:
  source <(statusfold completions bash)
  statusfold completions zsh > \"${fpath[1]}/_statusfold\"
  statusfold completions fish > ~/.config/fish/completions/statusfold.fish")]
pub struct Completions {
    shell: Shell,
}

impl Completions {
    pub fn execute(self, mut program: Command) -> Result<u8, Failure> {
        // The generator panics on a closed pipe, so it writes to memory.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut program, NAME, &mut script);
        output::print(&String::from_utf8_lossy(&script))?;
        Ok(0)
    }
}
