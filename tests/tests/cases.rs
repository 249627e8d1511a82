//! Runs `tests/cases`, or the file or folder that `SDO_CASES` names, on every backend.

use std::io::{self, Write};
use std::path::Path;

#[test]
fn cases() {
    // Cargo starts tests in their package, but a relative path is typed at the workspace's root.
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("the workspace");
    let named = std::env::var_os("SDO_CASES").filter(|path| !path.is_empty());
    let path = root.join(named.unwrap_or("tests/cases".into()));

    let report = sdo_tests::run_path(&path)
        .unwrap_or_else(|why| panic!("cannot read the cases at {}: {why}", path.display()));

    // The test harness would capture `println!`.
    writeln!(io::stdout(), "\n{report}").expect("a standard output");
    assert!(report.failures.is_empty(), "{} cases failed", report.failures.len());
    assert!(report.passed > 0, "{} holds no case", path.display());
}
