//! Telling the public internet from the user's own machine and networks.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, ToSocketAddrs};

use sdo_proto::http::Uri;
use sdo_proto::machine::{Fault, FaultKind};

/// Each range's first address and the length of its prefix, from IANA's special-purpose registry.
const PRIVATE_V4: [([u8; 4], u32); 14] = [
    ([0, 0, 0, 0], 8),
    ([10, 0, 0, 0], 8),
    ([100, 64, 0, 0], 10),
    ([127, 0, 0, 0], 8),
    // Not in the registry: Azure's platform answers its own machines here.
    ([168, 63, 129, 16], 32),
    ([169, 254, 0, 0], 16),
    ([172, 16, 0, 0], 12),
    ([192, 0, 0, 0], 24),
    ([192, 0, 2, 0], 24),
    ([192, 168, 0, 0], 16),
    ([198, 18, 0, 0], 15),
    ([198, 51, 100, 0], 24),
    ([203, 0, 113, 0], 24),
    ([224, 0, 0, 0], 3),
];

/// Refuses the host if any of its addresses is private, since a connection may use any of them.
pub(super) fn admit(host: &str, addresses: impl IntoIterator<Item = IpAddr>) -> Result<(), Fault> {
    if addresses.into_iter().all(is_public) {
        return Ok(());
    }
    let text = format!("{host} is a private, loopback or link-local address, which is not allowed");
    Err(Fault::new(FaultKind::Unusable, text))
}

/// Looks the target up and judges it. A name that only a proxy knows may well be an inner one.
pub(super) fn look_up(target: &Uri) -> Result<(), Fault> {
    let host = target.host().unwrap_or_default().trim_matches(['[', ']']);
    let addresses = (host, 0).to_socket_addrs().map_err(|why| {
        Fault::new(FaultKind::NotSent, format!("cannot tell whether its address is private: {why}"))
    })?;
    admit(host, addresses.map(|address| address.ip()))
}

fn is_public(address: IpAddr) -> bool {
    match address {
        IpAddr::V4(address) => is_public_v4(address.to_bits()),
        IpAddr::V6(address) => is_public_v6(address),
    }
}

fn is_public_v4(bits: u32) -> bool {
    let covers = |&(first, length): &([u8; 4], u32)| {
        (Ipv4Addr::from(first).to_bits() ^ bits).leading_zeros() >= length
    };
    !PRIVATE_V4.iter().any(covers)
}

fn is_public_v6(address: Ipv6Addr) -> bool {
    let bits = address.to_bits();
    match address.segments() {
        // IPv4-mapped, NAT64 and 6to4 addresses lead to the IPv4 address that they hold.
        [0, 0, 0, 0, 0, 0xffff, ..] | [0x64, 0xff9b, 0, 0, 0, 0, ..] => is_public_v4(bits as u32),
        [0x2002, ..] => is_public_v4((bits >> 80) as u32),
        // Protocol assignments such as Teredo, and documentation.
        [0x2001, ..0x200 | 0xdb8, ..] | [0x3fff, ..0x1000, ..] => false,
        [first, ..] => (0x2000..0x4000).contains(&first),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn public_among(addresses: &str) -> Vec<&str> {
        addresses.split_whitespace().filter(|text| is_public(text.parse().unwrap())).collect()
    }

    #[test]
    fn inner_addresses_are_private_in_every_form() {
        let private = "0.0.0.0 0.1.2.3 10.0.0.1 100.64.0.0 100.127.255.255 127.0.0.1 127.255.0.9
            169.254.0.7 172.16.0.0 172.31.255.255 192.0.0.8 192.168.1.1 198.19.0.1 224.0.0.1
            255.255.255.255 :: ::1 ::10.0.0.1 ::ffff:127.0.0.1 ::ffff:169.254.0.7 ::ffff:0:10.0.0.1
            64:ff9b::10.0.0.1 64:ff9b:1::1 2002:7f00:1:: 2002:c0a8:101::1 2001::1 2001:db8::1
            fc00::1 fd12::1 fe80::1 fec0::1 ff02::1";
        assert_eq!(public_among(private), [""; 0]);
    }

    #[test]
    fn their_neighbours_are_public() {
        let public = "9.255.255.255 11.0.0.0 100.63.255.255 100.128.0.0 128.0.0.0 169.255.0.0
            172.15.255.255 172.32.0.0 192.169.0.0 223.255.255.255 ::ffff:11.0.0.1 64:ff9b::11.0.0.1
            2002:b00:1:: 2001:200::1 2a00::1";
        assert_eq!(public_among(public), Vec::from_iter(public.split_whitespace()));
    }

    #[test]
    fn one_private_address_among_public_ones_refuses_the_host() {
        let [public, private] = [[11, 0, 0, 1], [10, 0, 0, 1]].map(IpAddr::from);
        assert!(admit("shop.example", [public]).is_ok());
        let fault = admit("shop.example", [public, private]).unwrap_err();
        assert_eq!(fault.kind(), FaultKind::Unusable);
    }
}
