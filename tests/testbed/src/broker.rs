//! A real MQTT broker on loopback.

use std::{
    net::TcpStream,
    path::{Path, PathBuf},
};

use serde_json::{Value, json};

use crate::{Process, free_port, programs, until};

/// Mosquitto, with a listener that takes anyone.
pub struct Broker {
    program: PathBuf,
    folder: PathBuf,
    port: u16,
    process: Option<Process>,
}

impl Broker {
    /// One of Mosquitto's programs. `None` means that the test is skipped.
    pub fn find(name: &str) -> Option<PathBuf> {
        programs::optional(name, "mosquitto")
    }

    /// `more` is added to its configuration file.
    pub fn start(folder: &Path, more: &str) -> Option<Self> {
        let mut broker =
            Self { program: Self::find("mosquitto")?, folder: folder.to_owned(), port: free_port(), process: None };
        // Started by root, it would otherwise become a user that cannot read this folder.
        let config = format!(
            "user root\nper_listener_settings true\nlistener {} 127.0.0.1\nallow_anonymous true\n{more}",
            broker.port
        );
        std::fs::write(folder.join("broker.conf"), config).expect("a file");
        broker.resume();
        Some(broker)
    }

    /// Kills it.
    pub fn stop(&mut self) {
        self.process = None;
    }

    /// Starts it again on the same port.
    pub fn resume(&mut self) {
        let config = self.folder.join("broker.conf");
        let mut process =
            Process::spawn(&self.program, [Path::new("-v"), Path::new("-c"), &config], &self.folder.join("broker.log"));
        until(true, || {
            assert!(process.exit_code().is_none(), "mosquitto ended: {}", process.log());
            TcpStream::connect(("127.0.0.1", self.port)).is_ok()
        });
        self.process = Some(process);
    }

    /// A line for every packet, across restarts.
    pub fn log(&self) -> String {
        std::fs::read_to_string(self.folder.join("broker.log")).unwrap_or_default()
    }

    /// For `mosquitto_pub`.
    pub fn client_flags(&self) -> Vec<String> {
        format!("-h 127.0.0.1 -p {} -V 5 -q 1", self.port).split(' ').map(str::to_owned).collect()
    }

    /// OCM's configuration for the source `retail`.
    pub fn driver_config(&self) -> Value {
        json!({"brokerHost": format!("127.0.0.1:{}", self.port), "topics": {
            "agentEvents": "sources/retail/clusters/+/agentevents",
            "sourceEvents": "sources/retail/clusters/+/sourceevents",
            "sourceBroadcast": "sources/retail/sourcebroadcast",
        }})
    }
}
