//! A child process that cannot outlive its parent, however the parent ends.

use std::{
    ffi::OsStr,
    fs::{self, File},
    io::{BufRead, BufReader},
    os::unix::process::CommandExt,
    path::{Path, PathBuf},
    process::{Child, Command, Stdio},
};

/// A shell runs the program, and kills it when its own standard input closes. The kernel closes
/// that when the parent dies, which also covers Ctrl-C and SIGKILL, where no destructor runs.
const GUARD: &str = r#"exec 3<&0; "$@" </dev/null >&2 & child=$!; echo $child
(read _ <&3; kill -9 $child) >/dev/null 2>&1 & watcher=$!
wait $child; code=$?; kill $watcher 2>/dev/null; exit $code"#;

/// A running program, killed when this is dropped.
pub struct Process {
    guard: Child,
    /// The program's process id.
    pub id: u32,
    log: PathBuf,
}

impl Process {
    /// Appends both of its outputs to `log`.
    pub fn spawn<A: AsRef<OsStr>>(
        program: impl AsRef<OsStr>,
        arguments: impl IntoIterator<Item = A>,
        log: &Path,
    ) -> Self {
        let output = File::options().create(true).append(true).open(log).expect("a log file");
        let mut shell = Command::new("sh");
        // Its own process group, so that Ctrl-C does not kill the guard before it has done its job.
        shell.args(["-c", GUARD, "guard"]).arg(program).args(arguments).process_group(0);
        let mut guard = shell.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(output).spawn().expect("sh");
        let mut id = String::new();
        BufReader::new(guard.stdout.take().expect("a pipe")).read_line(&mut id).expect("a process id");
        Self { guard, id: id.trim().parse().expect("a process id"), log: log.to_owned() }
    }

    /// All that it has printed.
    pub fn log(&self) -> String {
        String::from_utf8_lossy(&fs::read(&self.log).unwrap_or_default()).into_owned()
    }

    /// Sends a signal such as `TERM`.
    pub fn signal(&self, name: &str) {
        Command::new("sh").args(["-c", &format!("kill -{name} {}", self.id)]).status().expect("sh");
    }

    /// Its exit code, once it has ended.
    pub fn exit_code(&mut self) -> Option<i32> {
        self.guard.try_wait().ok()??.code()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        // Waiting closes its standard input first.
        let _ = self.guard.wait();
    }
}

/// Removes `folder` once the returned handle is dropped or this process has died.
pub fn remove_at_exit(folder: &Path) -> Child {
    let mut shell = Command::new("sh");
    shell.args(["-c", r#"read _; sleep 1; rm -rf "$1""#, "janitor"]).arg(folder).process_group(0);
    shell.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().expect("sh")
}

#[test]
fn a_program_ends_when_its_parents_pipe_closes() {
    let log = tempfile::NamedTempFile::new().unwrap();
    let mut process = Process::spawn("sleep", ["600"], log.path());
    assert_eq!(process.exit_code(), None);

    drop(process.guard.stdin.take());

    crate::until(Some(128 + 9), || process.exit_code());
}
