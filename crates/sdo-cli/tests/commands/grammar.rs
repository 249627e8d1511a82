use sdo_mock::{Reply, TOKEN};

use crate::user::{Gateway, URL, User, pairs, query, words};

#[test]
fn help_and_version_need_no_token() {
    let user = User::new();
    for (command, shows) in [
        ("", "Usage: sdo "),
        ("jobs", "Usage: sdo jobs "),
        ("auth", "Usage: sdo auth "),
        ("help scrape", "--render "),
        ("jobs list -h", "--page-size"),
        ("-v", env!("CARGO_PKG_VERSION")),
        ("--version", env!("CARGO_PKG_VERSION")),
        ("version", concat!("sdo CLI ", env!("CARGO_PKG_VERSION"), "\nsdo library")),
        ("version --check", "does not look for updates"),
    ] {
        assert!(user.run(&words(command)).exits(0).out.contains(shows), "{command}");
    }
}

#[test]
fn each_shell_has_a_completion_script() {
    let user = User::new();
    for shell in ["bash", "zsh", "fish", "powershell"] {
        assert!(user.run(&["completion", shell]).exits(0).out.contains("geo-code"), "{shell}");
    }
    let describes = |command| user.run(&words(command)).exits(0).out.contains("exit country");
    assert!(describes("completion zsh") && !describes("completion zsh --no-descriptions"));
}

#[test]
fn a_mistake_is_exit_2_with_a_pointer_to_help_and_sends_nothing() {
    let gateway = Gateway::answering(Reply::text("ok"));
    for (flags, cause) in [
        ("--bogus", "--bogus"),
        ("--render=maybe", "--render"),
        ("--timeout soon", "--timeout"),
        ("--timeout 10", "--timeout must be from 5000"),
        ("--zip-code 1", "--zip-code needs --super"),
        ("--device fridge", "--device is one of"),
        ("--param novalue", "KEY=VALUE"),
        ("--param a=1 --param a=2", "given twice"),
        ("--param GEOCODE=us", "use --geo-code"),
        ("--param super=true", "use --super"),
        ("--param Token=x", "the client's to set"),
        ("--data a --data-json 1", "--data-json"),
        ("--data-json null", "may not be null"),
        ("--data-json {", "--data-json"),
        ("--render --play-with-browser {}", "not a JSON array"),
        ("-H nocolon", "Name: value"),
        ("--client-timeout 1e3", "--client-timeout"),
        ("--max-response-bytes 0", "--max-response-bytes"),
        ("--select h1", "NAME=CSS"),
        ("--select a=h1 --select-all a=h2", "both a list and a single value"),
        ("--select a=@product.cost", "@product.price"),
        ("--each li", "--each needs a field"),
        ("--select a=<", "not a CSS selector"),
    ] {
        let ran = gateway.user().run(&words(&format!("scrape {URL} {flags}")));
        assert!(ran.exits(2).says(cause).says("--help").err.starts_with("sdo: "), "{flags}");
    }
    gateway.user().run(&["scrap"]).exits(2).says("'scrape'");
    gateway.user().run(&["scrape", "shop.example"]).exits(2).says("https://");
    gateway.user().run(&["usage", TOKEN]).exits(2).says("***");
    User::new().run(&["--token", TOKEN, "usage", TOKEN]).exits(2).says("***");
    User::of("http://gateway.test").run(&["usage"]).exits(2).says("--insecure-http");
    assert!(gateway.requests().is_empty());
}

#[test]
fn flags_take_the_vendors_forms() {
    let gateway = Gateway::answering(Reply::text("ok"));
    let flags = "--render=false --super=true --geo-code=de --geo-code us --block-resources=false \
                 --device= --timeout 0 --data -1 --param a=1,2=3 --insecure-http=false";
    gateway.user().run(&words(&format!("scrape {flags} {URL}"))).exits(0);
    let request = gateway.request();
    let wanted =
        format!("token={TOKEN} url={URL} super=true geoCode=us blockResources=false a=1,2=3");
    assert_eq!(query(&request), pairs(&wanted));
    assert_eq!((request.method().as_str(), &request.body()[..]), ("POST", &b"-1"[..]));
}
