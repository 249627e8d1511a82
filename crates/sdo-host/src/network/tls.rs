//! One rustls configuration for both stacks, with no process-wide provider.

use std::sync::{Arc, OnceLock};

use rustls::client::WebPkiServerVerifier;
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::crypto::{CryptoProvider, ring, verify_tls12_signature, verify_tls13_signature};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime};
use rustls::sign::{CertifiedKey, SingleCertAndKey};
use rustls::{ClientConfig, DigitallySignedStruct, RootCertStore, SignatureScheme};
use sdo_proto::{Error, Result};

#[derive(Debug, Clone, Default)]
pub(super) struct Trust {
    roots: Vec<CertificateDer<'static>>,
    pub(super) skips_system_roots: bool,
    identity: Option<Arc<SingleCertAndKey>>,
}

impl Trust {
    pub(super) fn add_roots(&mut self, pem: &[u8]) -> Result<()> {
        for root in certificates("`add_roots`", pem)? {
            RootCertStore::empty()
                .add(root.clone())
                .map_err(|why| Error::invalid(format!("`add_roots`: {why}")))?;
            self.roots.push(root);
        }
        Ok(())
    }

    pub(super) fn set_identity(&mut self, pem: &[u8]) -> Result<()> {
        let chain = certificates("`identity`", pem)?;
        let key = PrivateKeyDer::from_pem_slice(pem)
            .map_err(|_| Error::invalid("`identity` holds no unencrypted private key in PEM"))?;
        let identity = CertifiedKey::from_der(chain, key, &provider())
            .map_err(|why| Error::invalid(format!("`identity`: {why}")))?;
        self.identity = Some(Arc::new(identity.into()));
        Ok(())
    }

    pub(super) fn client_config(&self) -> ClientConfig {
        let provider = Arc::new(provider());
        let verifier =
            LazyRoots { trust: self.clone(), provider: provider.clone(), loaded: OnceLock::new() };
        let builder = ClientConfig::builder_with_provider(provider)
            .with_safe_default_protocol_versions()
            .expect("ring supports the default versions")
            // rustls calls every verifier but its own dangerous, the platform's too.
            .dangerous()
            .with_custom_certificate_verifier(Arc::new(verifier));
        match &self.identity {
            Some(identity) => builder.with_client_cert_resolver(identity.clone()),
            None => builder.with_no_client_auth(),
        }
    }
}

/// ring has no post-quantum key exchange, but builds in seconds and has no start-up cost.
#[allow(deprecated)]
fn provider() -> CryptoProvider {
    ring::default_provider()
}

fn certificates(option: &str, pem: &[u8]) -> Result<Vec<CertificateDer<'static>>> {
    let found = CertificateDer::pem_slice_iter(pem).collect::<Result<Vec<_>, _>>().ok();
    found
        .filter(|found| !found.is_empty())
        .ok_or_else(|| Error::invalid(format!("{option} holds no readable certificate in PEM")))
}

/// Reads the roots when the first certificate comes. That takes milliseconds, and fails on a
/// machine that has none, neither of which should concern plain HTTP.
#[derive(Debug)]
struct LazyRoots {
    trust: Trust,
    provider: Arc<CryptoProvider>,
    loaded: OnceLock<Result<Arc<dyn ServerCertVerifier>, rustls::Error>>,
}

impl LazyRoots {
    fn load(&self) -> Result<Arc<dyn ServerCertVerifier>, rustls::Error> {
        let (roots, provider) = (self.trust.roots.clone(), self.provider.clone());
        if self.trust.skips_system_roots {
            let mut store = RootCertStore::empty();
            store.add_parsable_certificates(roots);
            let built = WebPkiServerVerifier::builder_with_provider(store.into(), provider).build();
            return Ok(built.map_err(|why| rustls::Error::General(why.to_string()))?);
        }
        Ok(Arc::new(rustls_platform_verifier::Verifier::new_with_extra_roots(roots, provider)?))
    }
}

impl ServerCertVerifier for LazyRoots {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        let verifier = self.loaded.get_or_init(|| self.load()).as_ref().map_err(Clone::clone)?;
        verifier.verify_server_cert(certificate, intermediates, name, ocsp, now)
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        let algorithms = &self.provider.signature_verification_algorithms;
        verify_tls12_signature(message, certificate, signed, algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        let algorithms = &self.provider.signature_verification_algorithms;
        verify_tls13_signature(message, certificate, signed, algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.provider.signature_verification_algorithms.supported_schemes()
    }
}
