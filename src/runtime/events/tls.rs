//! TLS for brokers and Maestro. Certificates are always verified, and files are read at each connection, so that they can rotate.

use std::path::PathBuf;

use super::error::ConfigError;
use rustls::{
    ClientConfig, RootCertStore,
    pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject},
};

/// With the configuration key that it came from.
#[derive(Clone)]
pub enum Pem {
    Given(String, Vec<u8>),
    File(String, PathBuf),
}

#[derive(Clone, Default)]
pub struct Tls {
    /// Trusted beside the system's roots.
    pub ca: Option<Pem>,
    /// A client certificate and its key.
    pub identity: Option<(Pem, Pem)>,
}

impl Pem {
    pub fn read(&self) -> Result<Vec<u8>, ConfigError> {
        match self {
            Self::Given(_, bytes) => Ok(bytes.clone()),
            Self::File(key, path) => std::fs::read(path).map_err(|cause| ConfigError::Unreadable {
                key: key.clone(),
                path: path.clone(),
                cause,
            }),
        }
    }

    fn invalid(&self, what: &str) -> ConfigError {
        let (Self::Given(key, _) | Self::File(key, _)) = self;
        ConfigError::invalid(key, format!("does not hold {what}"))
    }

    fn certificates(&self) -> Result<Vec<CertificateDer<'static>>, ConfigError> {
        let parsed: Result<Vec<_>, _> = CertificateDer::pem_slice_iter(&self.read()?).collect();
        parsed.ok().filter(|certificates| !certificates.is_empty()).ok_or_else(|| self.invalid("a PEM certificate"))
    }
}

impl Tls {
    pub fn client_config(&self) -> Result<ClientConfig, ConfigError> {
        let mut roots = RootCertStore::empty();
        roots.add_parsable_certificates(rustls_native_certs::load_native_certs().certs);
        if let Some(ca) = &self.ca {
            for certificate in ca.certificates()? {
                roots.add(certificate).map_err(|_| ca.invalid("a valid CA certificate"))?;
            }
        }
        #[allow(deprecated, reason = "ring is the provider that kube brings; a second would double the cryptography")]
        let builder = ClientConfig::builder().with_root_certificates(roots);
        let Some((certificate, key)) = &self.identity else { return Ok(builder.with_no_client_auth()) };
        let private = PrivateKeyDer::from_pem_slice(&key.read()?).map_err(|_| key.invalid("a PEM private key"))?;
        builder
            .with_client_auth_cert(certificate.certificates()?, private)
            .map_err(|_| key.invalid("the key of the client certificate"))
    }
}
