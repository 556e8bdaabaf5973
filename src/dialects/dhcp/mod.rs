//! DHCP servers. dnsmasq and libvirt, which serve names too, are under `dns/`.

pub mod dhcpd;
pub mod kea;
