//! StatusRollups over CloudEvents.

#[cfg(feature = "grpc")]
mod grpc;
#[cfg(feature = "mqtt")]
mod mqtt;

use std::path::Path;

use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};

use crate::support::*;

/// Writes `<name>-ca.crt`, and signed by it `<name>.crt` and `<name>.key`, which serve for both ends of a loopback connection.
fn write_certificates(folder: &Path, name: &str) {
    let mut authority = CertificateParams::default();
    authority.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    authority.distinguished_name.push(DnType::CommonName, name);
    let authority = CertifiedIssuer::self_signed(authority, KeyPair::generate().unwrap()).unwrap();
    let key = KeyPair::generate().unwrap();
    let certificate = CertificateParams::new(["127.0.0.1".to_owned()]).unwrap().signed_by(&key, &authority).unwrap();
    for (suffix, pem) in [("-ca.crt", authority.pem()), (".crt", certificate.pem()), (".key", key.serialize_pem())] {
        write_file(folder, &format!("{name}{suffix}"), pem);
    }
}

fn watcher(hub: &Hub, driver: &str, config: &Value, flags: &[&str]) -> Controller {
    let file = write_file(hub.folder(), "driver.yaml", serde_saphyr::to_string(config).unwrap());
    let own = [format!("--work-driver={driver}"), format!("--work-driver-config={}", file.display())];
    controller(hub, &[&[&own[0], &own[1], "--source-id=retail", "--log-level=debug"], flags].concat())
}

fn ready_message(hub: &Hub) -> String {
    text(&condition_of(&hub.get(ROLLUP)["status"], "Ready")["message"]).to_owned()
}
