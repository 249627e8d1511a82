//! Which proxy serves a request. ureq and reqwest each read the variables in their own way, and
//! both would hand a loopback request, token included, to the proxy.

use std::net::IpAddr;

use ipnet::IpNet;
use sdo_proto::http::Uri;
use sdo_proto::machine::{Fault, FaultKind};
use sdo_proto::{Error, Result};
use url::Url;

/// A variable that is unusable fails the requests that it would serve, and no others.
type Setting = Option<Result<Url, String>>;

#[derive(Clone)]
pub(super) struct Proxies {
    http: Setting,
    https: Setting,
    /// `NO_PROXY`, in lower case.
    exempt: Vec<String>,
}

impl Proxies {
    pub(super) fn only(url: &str) -> Result<Self> {
        let url = parse("`proxy`", url).map_err(Error::invalid)?;
        Ok(Proxies { http: Some(Ok(url.clone())), https: Some(Ok(url)), exempt: Vec::new() })
    }

    pub(super) fn from_variables(variables: impl Fn(&str) -> Option<String>) -> Self {
        let read = |name: &str| {
            [name.to_ascii_lowercase(), name.to_owned()].into_iter().find_map(|name| {
                variables(&name).filter(|value| !value.trim().is_empty()).map(|url| (name, url))
            })
        };
        let setting =
            |name| read(name).or_else(|| read("ALL_PROXY")).map(|(name, url)| parse(&name, &url));
        let listed = read("NO_PROXY").unwrap_or_default().1.to_ascii_lowercase();
        let exempt = listed.split([',', ' ']).chain(["localhost", "127.0.0.0/8", "::1"]);
        Proxies {
            http: setting("HTTP_PROXY"),
            https: setting("HTTPS_PROXY"),
            exempt: exempt.filter(|entry| !entry.is_empty()).map(str::to_owned).collect(),
        }
    }

    pub(super) fn choose(&self, target: &Uri) -> Result<Option<&Url>, Fault> {
        let is_https = target.scheme_str() == Some("https");
        let Some(setting) = (if is_https { &self.https } else { &self.http }) else {
            return Ok(None);
        };
        let host = target.host().unwrap_or_default().to_ascii_lowercase();
        let port = format!(":{}", target.port_u16().unwrap_or(if is_https { 443 } else { 80 }));
        if self.exempt.iter().any(|entry| covers(entry, &host, &port)) {
            return Ok(None);
        }
        setting.as_ref().map(Some).map_err(|why| Fault::new(FaultKind::Unusable, why))
    }
}

/// The error never shows the URL, which may hold a password.
fn parse(name: &str, url: &str) -> Result<Url, String> {
    let url = url.trim();
    let scheme = if url.contains("://") { "" } else { "http://" };
    match Url::parse(&format!("{scheme}{url}")) {
        Ok(url) if matches!(url.scheme(), "http" | "https") => Ok(url),
        Ok(url) => Err(format!("{name} is a {} proxy; only http and https work", url.scheme())),
        Err(why) => Err(format!("{name} is not a usable URL: {why}")),
    }
}

/// Whether one `NO_PROXY` entry covers a host and `:port`.
fn covers(entry: &str, host: &str, port: &str) -> bool {
    let address = |text: &str| text.trim_matches(['[', ']']).parse::<IpAddr>().ok();
    let entry = entry.strip_suffix(port).filter(|rest| !rest.ends_with(':')).unwrap_or(entry);
    match address(host) {
        _ if entry == "*" => true,
        Some(host) => {
            address(entry) == Some(host)
                || entry.parse::<IpNet>().is_ok_and(|range| range.contains(&host))
        }
        None => host
            .strip_suffix(entry.trim_start_matches(['*', '.']))
            .is_some_and(|prefix| prefix.is_empty() || prefix.ends_with('.')),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn chosen(variables: &[(&str, &str)], target: &str) -> Result<Option<String>, String> {
        let find = |name: &str| variables.iter().find(|(key, _)| *key == name);
        Proxies::from_variables(|name| find(name).map(|(_, value)| value.to_string()))
            .choose(&target.parse().unwrap())
            .map(|url| url.map(Url::to_string))
            .map_err(|fault| fault.to_string())
    }

    #[test]
    fn the_scheme_picks_the_variable() {
        let variables = [("HTTP_PROXY", "plain:1"), ("all_proxy", "https://all:2")];
        assert_eq!(chosen(&variables, "http://e.com"), Ok(Some("http://plain:1/".into())));
        assert_eq!(chosen(&variables, "https://e.com"), Ok(Some("https://all:2/".into())));
        assert_eq!(chosen(&variables[..1], "https://e.com"), Ok(None));
    }

    #[test]
    fn loopback_and_listed_hosts_go_direct() {
        let listed = ".Corp.example, 10.0.0.0/8,*.lan,[fd00::1],port.example:8443";
        let variables = [("ALL_PROXY", "proxy:1"), ("NO_PROXY", listed)];
        let is_direct = |host| chosen(&variables, &format!("https://{host}/")) == Ok(None);
        for host in ["localhost", "127.0.0.2:9", "[::1]:1", "corp.example", "a.CORP.example"] {
            assert!(is_direct(host), "{host}");
        }
        for host in ["10.2.3.4", "nas.lan", "[fd00::1]", "port.example:8443"] {
            assert!(is_direct(host), "{host}");
        }
        for host in ["notcorp.example", "11.0.0.1", "port.example", "localhost.example"] {
            assert!(!is_direct(host), "{host}");
        }
    }

    #[test]
    fn an_unusable_proxy_is_an_error_and_never_a_direct_connection() {
        let error = chosen(&[("ALL_PROXY", "socks5://u:secret@h:1")], "https://e.com").unwrap_err();
        assert_eq!(error, "ALL_PROXY is a socks5 proxy; only http and https work");
    }
}
