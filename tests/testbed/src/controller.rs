//! The program under test, running as a controller.

use std::{
    ffi::OsStr,
    io::{Read, Write},
    net::TcpStream,
    path::Path,
    time::Duration,
};

use crate::{PATIENCE, Process, free_port, until_within};

/// `statusfold run`, killed when this is dropped. If a test is failing, its log is printed.
pub struct Controller {
    /// Its process.
    pub process: Process,
    metrics_port: u16,
    probe_port: u16,
}

impl Controller {
    /// Returns when it is ready. There is no election unless `flags` ask for one.
    pub fn start(program: impl AsRef<OsStr>, kubeconfig: &Path, flags: &[&str]) -> Self {
        Self::start_within(PATIENCE, program, kubeconfig, flags)
    }

    /// The same, for a hub that takes long to list.
    pub fn start_within(patience: Duration, program: impl AsRef<OsStr>, kubeconfig: &Path, flags: &[&str]) -> Self {
        let metrics_port = free_port();
        let probe_port = free_port();
        let mut arguments = vec![
            "run".to_owned(),
            format!("--kubeconfig={}", kubeconfig.display()),
            format!("--metrics-bind-address=127.0.0.1:{metrics_port}"),
            format!("--health-probe-bind-address=127.0.0.1:{probe_port}"),
        ];
        if !flags.contains(&"--leader-elect") {
            arguments.push("--leader-elect=false".to_owned());
        }
        arguments.extend(flags.iter().map(|flag| (*flag).to_owned()));
        let process =
            Process::spawn(program, arguments, &kubeconfig.with_file_name(format!("controller-{probe_port}.log")));
        let mut controller = Self { process, metrics_port, probe_port };
        until_within(patience, true, || {
            assert!(controller.process.exit_code().is_none(), "the controller ended");
            controller.is_ready()
        });
        controller
    }

    /// Whether `/readyz` says so.
    pub fn is_ready(&self) -> bool {
        fetch(self.probe_port, "/readyz").starts_with("HTTP/1.1 200")
    }

    /// Where it serves its metrics.
    pub fn metrics_address(&self) -> String {
        format!("127.0.0.1:{}", self.metrics_port)
    }

    /// The text of `/metrics`.
    pub fn metrics(&self) -> String {
        fetch(self.metrics_port, "/metrics").split_once("\r\n\r\n").map(|(_, body)| body.to_owned()).unwrap_or_default()
    }

    /// The sum of the series of `statusfold_<name>` whose labels contain each of `labels`.
    pub fn metric(&self, name: &str, labels: &[&str]) -> f64 {
        let text = self.metrics();
        let name = format!("statusfold_{name}");
        let series = text.lines().filter(|line| {
            line.split(['{', ' ']).next() == Some(&name) && labels.iter().all(|label| line.contains(label))
        });
        series.filter_map(|line| line.rsplit(' ').next()?.parse::<f64>().ok()).sum()
    }

    /// A field of `/proc/<id>/status`, such as `VmHWM`, in MiB. Linux only.
    pub fn memory(&self, field: &str) -> Option<f64> {
        let status = std::fs::read_to_string(format!("/proc/{}/status", self.process.id)).ok()?;
        let line = status.lines().find(|line| line.starts_with(field))?;
        Some(line.split_whitespace().nth(1)?.parse::<f64>().ok()? / 1024.0)
    }

    /// The CPU time used so far, in seconds. Linux only.
    pub fn cpu_seconds(&self) -> Option<f64> {
        let stat = std::fs::read_to_string(format!("/proc/{}/stat", self.process.id)).ok()?;
        let ticks = stat.rsplit_once(") ")?.1.split(' ').skip(11).take(2).filter_map(|ticks| ticks.parse::<f64>().ok());
        Some(ticks.sum::<f64>() / 100.0)
    }
}

impl Drop for Controller {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("the controller's log:\n{}", self.process.log());
        }
    }
}

fn fetch(port: u16, path: &str) -> String {
    let mut reply = String::new();
    if let Ok(mut stream) = TcpStream::connect(("127.0.0.1", port)) {
        let _ = write!(stream, "GET {path} HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\r\n")
            .and_then(|()| stream.read_to_string(&mut reply));
    }
    reply
}
