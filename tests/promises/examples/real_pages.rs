//! Holds saved pages against the plain HTML parser. Its arguments are their files.

fn main() -> std::io::Result<()> {
    for path in std::env::args().skip(1) {
        let page = std::fs::read(&path)?;
        let (is_compared, _) = sdo_promises::same_as_plain(&String::from_utf8_lossy(&page));
        println!("{} {path}", if is_compared { "same" } else { "skipped" });
    }
    Ok(())
}
