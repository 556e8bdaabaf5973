//! Random configurations over few names and addresses, so that their lines meet.

use fastrand::Rng;

pub const NAMES: [&str; 12] = [
    "lab.test",
    "api.lab.test",
    "apps.lab.test",
    "web.apps.lab.test",
    "a.b.apps.lab.test",
    "myapps.lab.test",
    "m0.lab.test",
    "m0",
    "m1",
    "m1.lab.test",
    "api.lab",
    "other.test",
];
pub const ADDRESSES: [&str; 6] = ["10.0.0.2", "10.0.0.3", "10.0.1.4", "8.0.0.10", "fd00::2", "fd00::3"];
pub const SERVICES: [&str; 2] = ["_s._tcp", "_s._tcp.lab.test"];

/// Lines that dnsmasq refuses, and near misses that it accepts.
pub const DOUBTFUL: [&str; 46] = [
    "address=/a/10.0.0.1,10.0.0.2",
    "address=/a/lb.test",
    "address=/a/10.0.0.01",
    "address=a/10.0.0.1",
    "address=/a/10.0.0.1#c",
    "address=/a",
    "address=10.0.0.1",
    "; c",
    "expand-host",
    "Expand-Hosts",
    "--expand-hosts",
    "expand-hosts=true",
    "cache-size=1\ncache-size=2",
    "domain=a\ndomain=b",
    "cname=a,b\ncname=a,c",
    "cname=a,b\ncname=b,a",
    "cname=a",
    "host-record=a",
    "host-record=a,10.0.0.300",
    "srv-host=a,b,x",
    "srv-host=a,b,1,2,3,4",
    "\u{FEFF}no-hosts",
    "domain=\"a",
    "domain",
    "domain=a,10.0.0.0/24,loc",
    "port=x",
    "listen-address=eth0",
    "server=10.0.0.1,10.0.0.2",
    "dhcp-range=10.0.0.1",
    "dhcp-range=eth0,10.0.0.1,10.0.0.9,1h",
    "dhcp-range=10.0.0.1,10.0.1.9,255.255.255.0",
    "dhcp-range=10.0.0.1,10.0.0.9,24,1h",
    "dhcp-range=10.0.0.0,static",
    "dhcp-range=::,static",
    "dhcp-host=a,10.0.0.1\ndhcp-host=b,10.0.0.1",
    "dhcp-host=52-54-00-00-00-01,10.0.0.300",
    "dhcp-host=52:54:00:00:00:0g",
    "dhcp-host=a b",
    "dhcp-option=router,10.0.0.1",
    "dhcp-option=option:routers,10.0.0.1",
    "dhcp-option=6,dns.test",
    "dhcp-option=6,10.0.0.1 10.0.0.2",
    "dhcp-option=eth0,3,10.0.0.1",
    "dhcp-option=3",
    "dhcp-option=option6:dns-server,[fd00::1]",
    "dhcp-option=6,10.0.0.1,10.0.0.2",
];

pub struct Generator {
    pub rng: Rng,
    /// The loopback port of the forwarder.
    pub upstream: u16,
    /// Each is used at most once, and only for a later name, since a repeat or a loop is fatal.
    pub aliases: Vec<usize>,
}

impl Generator {
    fn pick(&mut self, items: &[&'static str]) -> &'static str {
        items[self.rng.usize(..items.len())]
    }

    pub fn settings(&mut self, most: usize) -> String {
        (0..self.rng.usize(1..=most)).map(|_| self.line()).collect()
    }

    pub fn hosts(&mut self) -> String {
        let mut line = || {
            let address = if self.rng.u8(..8) == 0 { "10.0.0.300" } else { self.pick(&ADDRESSES) };
            let last = self.pick(&["", "*.apps.lab.test", "# m1", "M1", "m0.lab.test"]);
            format!("{address}\t{} {last}\n", self.pick(&NAMES))
        };
        format!("10.9.9.9 first.test\n{}{}", line(), line())
    }

    fn line(&mut self) -> String {
        let (indent, equals) = (self.pick(&["", "", "  "]), self.pick(&["=", "=", " = "]));
        format!("{indent}{}{}", self.setting().replacen('=', equals, 1), self.pick(&["\n", "\n", " # note\n", "\r\n"]))
    }

    fn setting(&mut self) -> String {
        let (name, other, address) = (self.pick(&NAMES), self.pick(&NAMES), self.pick(&ADDRESSES));
        let upstream = format!("127.0.0.1#{}", self.upstream);
        match self.rng.u8(..20) {
            0..=3 => format!(
                "address=/{}{name}{}/{address}",
                self.pick(&["", "", ".", "*.", "*"]),
                self.pick(&["", "", "."])
            ),
            4 => format!("address=/{name}/{other}/{address}"),
            5 => format!("address=/{name}/{}", self.pick(&["", "#", "10.0.0.2/"])),
            6 => format!("address=/{}/{address}", self.pick(&["#", "a.*.lab.test", "APPS.Lab.test"])),
            7 | 8 => format!("local=/{}/", self.pick(&["lab.test", "test", "apps.lab.test", "", "10.in-addr.arpa"])),
            9 => format!("server=/{}/{upstream}", self.pick(&["api.lab.test", "other.test", "0.10.in-addr.arpa"])),
            10 | 11 => format!("host-record={name},{address}"),
            12 => format!("host-record=\"{name}\",*.apps.lab.test,{},{address},60", self.pick(&ADDRESSES)),
            13 | 14 => match self.aliases.pop() {
                Some(at) => format!("cname={},{}", NAMES[at], self.pick(&NAMES[at + 1..])),
                None => format!("txt-record={name},text"),
            },
            15 => format!(
                "ptr-record={},{name}",
                self.pick(&["2.0.0.10.in-addr.arpa", "10.0.0.8.in-addr.arpa", "10.0.0.3"])
            ),
            16 => format!(
                "srv-host={},{name}{}",
                self.pick(&SERVICES),
                self.pick(&["", ",2380", ",2380,0,10", ",0,10,2380"])
            ),
            17 => {
                format!("domain={}", self.pick(&["lab.test", "lab.test", "other.test", "lab.test,10.0.0.0/24,local"]))
            }
            _ => self.pick(&["expand-hosts", "expand-hosts", "bogus-priv", "domain-needed"]).to_owned(),
        }
    }
}
