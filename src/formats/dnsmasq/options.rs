//! The names of dnsmasq's options, up to release 2.93, and of the DHCP options that it knows.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Takes {
    Nothing,
    Number,
    Value,
    OptionalValue,
}

#[derive(Clone, Copy, Debug)]
pub struct Usage {
    pub takes: Takes,
    pub may_repeat: bool,
}

const FLAGS: &str = "\
    all-servers bind-dynamic bind-interfaces bogus-priv clear-on-reload conntrack dhcp-authoritative \
    dhcp-client-update dhcp-fqdn dhcp-ignore-clid dhcp-no-override dhcp-rapid-commit dhcp-sequential-ip \
    dns-loop-detect dnssec dnssec-debug dnssec-no-timecheck do-0x20-encode domain-needed enable-ra expand-hosts \
    filter-A filter-AAAA filterwin2k keep-in-foreground leasefile-ro localise-queries localmx log-debug log-dhcp \
    log-malloc no-0x20-encode no-daemon no-hosts no-ident no-negcache no-ping no-poll no-resolv no-round-robin \
    proxy-dnssec quiet-dhcp quiet-dhcp6 quiet-ra quiet-tftp read-ethers rebind-localhost-ok script-arp \
    script-on-renewal selfmx stop-dns-rebind strict-order strip-mac strip-subnet test tftp-lowercase \
    tftp-no-blocksize tftp-no-fail tftp-secure tftp-single-port";

const NUMBERS: &str = "\
    auth-ttl dhcp-lease-max dhcp-ttl dns-forward-max edns-packet-max local-ttl max-cache-ttl max-port \
    max-tcp-connections max-ttl min-cache-ttl min-port neg-ttl port port-limit query-port tftp-max tftp-mtu";

const SINGLE_VALUES: &str = "\
    add-cpe-id auth-server auth-soa dhcp-duid dhcp-luascript dhcp-reply-delay dhcp-script dhcp-scriptuser \
    dnssec-limits dnssec-timestamp dumpfile dumpmask log-facility mx-target servers-file tftp-port-range";

const VALUES: &str = "\
    addn-hosts address alias auth-peer auth-sec-servers auth-zone bogus-nxdomain bridge-interface caa-record \
    cache-rr cname conf-dir conf-script connmark-allowlist dhcp-boot dhcp-circuitid dhcp-host dhcp-hostsdir \
    dhcp-hostsfile dhcp-ignore dhcp-mac dhcp-match dhcp-name-match dhcp-option dhcp-option-force dhcp-option-pxe \
    dhcp-optsdir dhcp-optsfile dhcp-pxe-vendor dhcp-range dhcp-relay dhcp-remoteid dhcp-split-relay dhcp-subscrid \
    dhcp-userclass dhcp-vendorclass dns-rr domain dynamic-host except-interface filter-rr host-record hostsdir \
    ignore-address interface interface-name ipset listen-address local mx-host naptr-record nftset \
    no-dhcp-interface no-dhcpv4-interface no-dhcpv6-interface ptr-record pxe-prompt pxe-service ra-param \
    rebind-domain-ok rev-server server shared-network srv-host synth-domain tag-if tftp-root trust-anchor \
    txt-record";

const SINGLE_OPTIONALS: &str = "\
    add-subnet cache-size connmark-allowlist-enable dhcp-alternate-port dhcp-leasefile enable-dbus enable-ubus \
    group log-async pid-file use-stale-cache user";

const OPTIONALS: &str = "\
    add-mac bootp-dynamic conf-file dhcp-broadcast dhcp-generate-names dhcp-ignore-names dhcp-proxy \
    dnssec-check-unsigned enable-tftp fast-dns-retry leasequery local-service log-queries resolv-file \
    tftp-unique-root umbrella";

const DHCP4_OPTIONS: &str = "\
    1:netmask 2:time-offset 3:router 6:dns-server 7:log-server 9:lpr-server 12:hostname 13:boot-file-size \
    15:domain-name 16:swap-server 17:root-path 18:extension-path 19:ip-forward-enable 20:non-local-source-routing \
    21:policy-filter 22:max-datagram-reassembly 23:default-ttl 26:mtu 27:all-subnets-local 28:broadcast \
    31:router-discovery 32:router-solicitation 33:static-route 34:trailer-encapsulation 35:arp-timeout \
    36:ethernet-encap 37:tcp-ttl 38:tcp-keepalive 40:nis-domain 41:nis-server 42:ntp-server 43:vendor-encap \
    44:netbios-ns 45:netbios-dd 46:netbios-nodetype 47:netbios-scope 48:x-windows-fs 49:x-windows-dm \
    50:requested-address 51:lease-time 52:option-overload 53:message-type 54:server-identifier \
    55:parameter-request 56:message 57:max-message-size 58:T1 59:T2 60:vendor-class 61:client-id 64:nis+-domain \
    65:nis+-server 66:tftp-server 67:bootfile-name 68:mobile-ip-home 69:smtp-server 70:pop3-server 71:nntp-server \
    74:irc-server 77:user-class 80:rapid-commit 81:FQDN 82:agent-id 93:client-arch 94:client-interface-id \
    97:client-machine-id 100:posix-timezone 101:tzdb-timezone 108:ipv6-only 118:subnet-select 119:domain-search \
    120:sip-server 121:classless-static-route 125:vendor-id-encap 150:tftp-server-address 255:server-ip-address";

const DHCP6_OPTIONS: &str = "\
    1:client-id 2:server-id 3:ia-na 4:ia-ta 5:iaaddr 6:oro 7:preference 12:unicast 13:status 14:rapid-commit \
    15:user-class 16:vendor-class 17:vendor-opts 21:sip-server-domain 22:sip-server 23:dns-server 24:domain-search \
    27:nis-server 28:nis+-server 29:nis-domain 30:nis+-domain 31:sntp-server 32:information-refresh-time 39:FQDN \
    41:posix-timezone 42:tzdb-timezone 56:ntp-server 59:bootfile-url 60:bootfile-param";

const GROUPS: [(&str, Takes, bool); 6] = [
    (FLAGS, Takes::Nothing, true),
    (NUMBERS, Takes::Number, false),
    (SINGLE_VALUES, Takes::Value, false),
    (VALUES, Takes::Value, true),
    (SINGLE_OPTIONALS, Takes::OptionalValue, false),
    (OPTIONALS, Takes::OptionalValue, true),
];

pub fn usage(name: &str) -> Option<Usage> {
    static USAGES: LazyLock<FxHashMap<&str, Usage>> = LazyLock::new(|| {
        let each = |(names, takes, may_repeat): (&'static str, _, _)| {
            names.split(' ').map(move |name| (name, Usage { takes, may_repeat }))
        };
        GROUPS.into_iter().flat_map(each).collect()
    });
    USAGES.get(name).copied()
}

pub fn names() -> impl Iterator<Item = &'static str> {
    GROUPS.into_iter().flat_map(|(names, ..)| names.split(' '))
}

/// Each name that may follow `option:`, or `option6:`, with its code.
pub fn dhcp_options(ipv6: bool) -> impl Iterator<Item = (&'static str, u32)> {
    let table = if ipv6 { DHCP6_OPTIONS } else { DHCP4_OPTIONS };
    table.split(' ').filter_map(|entry| entry.split_once(':').and_then(|(code, name)| Some((name, code.parse().ok()?))))
}
