use std::fs;

use sdo_mock::{Reply, TOKEN};

use crate::user::{Gateway, URL, User, query};

const FILE: &str = "folder/config.json";

fn source(user: &User, flags: &[&str]) -> String {
    let ran = user.run(&[&["auth", "status"], flags].concat()).exits(0);
    ran.out.strip_suffix(&format!("\nconfig file:  {FILE}\n")).unwrap().to_owned()
}

#[test]
fn a_saved_token_is_used_unless_a_variable_or_flag_has_one() {
    let gateway = Gateway::answering(Reply::text("ok"));
    let user = gateway.user().with("SDO_TOKEN", " ").with("SDO_CONFIG_FILE", FILE);
    assert_eq!(source(&user, &[]), "token source: none");
    user.pipe(b" \n", &["auth", "login"]).exits(1);
    user.run(&["auth", "login", TOKEN]).exits(2).says("takes no argument");

    let ran = user.pipe(format!(" {TOKEN}\r\nmore\n").as_bytes(), &["auth", "login"]).exits(0);
    assert_eq!(ran.out, format!("{FILE}\n"));
    assert_eq!(
        fs::read_to_string(user.path(FILE)).unwrap(),
        format!("{{\n  \"token\": \"{TOKEN}\"\n}}\n")
    );
    assert!(gateway.requests().is_empty());
    assert_eq!(source(&user, &[]), format!("token source: config file {FILE}"));
    user.run(&["scrape", URL]).exits(0);
    assert_eq!(query(&gateway.request())[0], format!("token={TOKEN}"));

    let user = user.with("SDO_TOKEN", "from-variable");
    assert_eq!(source(&user, &[]), "token source: SDO_TOKEN environment variable");
    assert_eq!(source(&user, &["--token", "from-flag"]), "token source: --token flag");
    user.run(&["scrape", URL, "--token", "from-flag"]).exits(0);
    assert_eq!(query(&gateway.request())[0], "token=from-flag");
}

#[test]
fn a_damaged_file_matters_only_when_it_is_needed() {
    let user = User::new().with("SDO_CONFIG_FILE", FILE);
    user.run(&["auth", "login", "--token", TOKEN]).exits(0);
    fs::write(user.path(FILE), format!("\u{feff}{{\"token\": \"{TOKEN}\"}}\r\n")).unwrap();
    assert_eq!(source(&user, &[]), format!("token source: config file {FILE}"));
    for damaged in [format!("\"{TOKEN}\""), format!("{{\"token\": [\"{TOKEN}\"]}}"), String::new()]
    {
        fs::write(user.path(FILE), damaged).unwrap();
        user.run(&["usage"]).exits(1).says("not JSON like");
        assert_eq!(source(&user, &["--token", "other"]), "token source: --token flag");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn the_default_file_is_private_and_no_link() {
    use std::os::unix::fs::{PermissionsExt, symlink};

    let user = User::new();
    let (folder, file) = (user.path(".config/sdo"), user.path(".config/sdo/config.json"));
    fs::create_dir_all(&folder).unwrap();
    user.run(&["auth", "login", "--token", TOKEN]).exits(0);
    let mode = |path| fs::metadata(path).unwrap().permissions().mode() & 0o777;
    assert_eq!((mode(&folder), mode(&file)), (0o700, 0o600));

    fs::set_permissions(&file, fs::Permissions::from_mode(0o640)).unwrap();
    user.run(&["auth", "status"]).exits(1).says("chmod 600");

    fs::rename(&file, user.path("elsewhere")).unwrap();
    symlink(user.path("elsewhere"), &file).unwrap();
    user.run(&["usage"]).exits(1).says("link");
    user.run(&["auth", "login", "--token", "another"]).exits(1).says("not a regular file");
}

#[test]
fn a_token_given_by_mistake_as_an_argument_is_not_echoed() {
    let token = "4f9c1e07b2d84a6c9e3b5d7f1a2c8e60";
    let (via, typo) = (format!("--via={token}"), format!("--tokn={token}"));
    let commands: [&[&str]; _] = [
        &[token],
        &["usage", token],
        &["usage", &typo],
        &["usage", "plainwords"],
        &["auth", token],
        &["scrape", token, "--sandbox"],
        &["scrape", "https://a.example", token],
        &["scrape", "https://a.example", &via],
        &["batch", token, "--out", "run.db", "--sandbox"],
    ];
    for command in commands {
        let ran = User::new().run(command);
        assert!(ran.err.contains("sdo: "), "{command:?}: {}", ran.err);
        assert!(!ran.err.contains(token) && !ran.err.contains("plainwords"), "{}", ran.err);
    }
    User::new().run(&["usage", "https://a.example"]).exits(2).says("https://a.example");
}
