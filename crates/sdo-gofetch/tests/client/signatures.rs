use sdo_gofetch::jobs::State;
use sdo_gofetch::webhooks::{Event, Notification, verify_signature};
use sdo_proto::http::{HeaderMap, HeaderValue};
use sdo_proto::{ApiKind, ErrorKind};

// Test case 2 of RFC 4231.
const BODY: &[u8] = b"what do ya want for nothing?";
const SECRET: &str = "Jefe";
const DIGEST: &str = "5bdcc146bf60754e6a042426089575c75a003f089d2739839dec58b964ec3843";

#[test]
fn only_the_exact_text_verifies() {
    let signature = format!("sha256={DIGEST}");
    assert!(verify_signature(BODY, &signature, SECRET));
    assert!(!verify_signature(&BODY[1..], &signature, SECRET));
    assert!(!verify_signature(BODY, &signature, "jefe"));

    let upper = format!("sha256={}", DIGEST.to_uppercase());
    for other in [DIGEST, &upper, &format!("{signature} "), "sha256=é"] {
        assert!(!verify_signature(BODY, other, SECRET), "{other}");
    }
    for at in 0..signature.len() {
        let mut changed = signature.clone().into_bytes();
        changed[at] ^= 0x81;
        assert!(!verify_signature(BODY, changed, SECRET));
        assert!(!verify_signature(BODY, &signature[..at], SECRET));
    }
}

#[test]
fn a_request_is_read_only_if_it_is_signed() {
    let body = br#"{"resource": {"id": "j1", "status": "SUCCEEDED"}}"#;
    let signature = "sha256=7e0965b54eb532a64cd35e5c4291e08171aac818e4d486b63b42a08b3d0f2cef";
    let mut headers = HeaderMap::new();
    headers.insert("X-Event-Type", HeaderValue::from_static("job.failed"));
    headers.insert("X-Delivery-ID", HeaderValue::from_static("dv-8"));
    let refusal = |headers: &_, secret| Notification::verified(headers, body, secret).unwrap_err();
    assert_eq!(refusal(&headers, "whsec_example").kind(), ErrorKind::Api(ApiKind::Auth));

    headers.insert("X-Webhook-Signature", HeaderValue::from_static(signature));
    assert_eq!(refusal(&headers, "whsec_other").kind(), ErrorKind::Api(ApiKind::Auth));
    let read = Notification::verified(&headers, body, "whsec_example").unwrap();
    assert_eq!((read.event, read.state), (Some(Event::Failed), Some(State::Succeeded)));
    assert_eq!(read.delivery_id.as_deref(), Some("dv-8"));
}
