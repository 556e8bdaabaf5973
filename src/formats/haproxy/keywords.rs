//! The keywords of HAProxy 1.5 to 3.2.
//!
//! In these lists `word=` takes one value, `word<2.1` is refused from 2.1 on, `word>2.8` is new in
//! 2.8, and `word*` stands for every keyword that begins so. What 2.6 reads counts as current.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Era {
    Current,
    RemovedIn(&'static str),
    AddedIn(&'static str),
}

#[derive(Clone, Copy, Debug)]
pub struct Keyword {
    pub takes_value: bool,
    pub era: Era,
}

pub struct Vocabulary {
    /// That of the defect which a word outside it is.
    pub code: &'static str,
    words: FxHashMap<&'static str, Keyword>,
    prefixes: Vec<&'static str>,
}

impl Vocabulary {
    fn of(list: &'static str) -> Self {
        let mut vocabulary = Self { code: "haproxy/unknown-value", words: FxHashMap::default(), prefixes: Vec::new() };
        for entry in list.split_ascii_whitespace() {
            let (word, era) = match (entry.split_once('<'), entry.split_once('>')) {
                (Some((word, version)), _) => (word, Era::RemovedIn(version)),
                (_, Some((word, version))) => (word, Era::AddedIn(version)),
                _ => (entry, Era::Current),
            };
            if let Some(prefix) = word.strip_suffix('*') {
                vocabulary.prefixes.push(prefix);
            } else {
                vocabulary.words.insert(word.trim_end_matches('='), Keyword { takes_value: word.ends_with('='), era });
            }
        }
        vocabulary
    }

    fn of_keywords(list: &'static str) -> Self {
        Self { code: "haproxy/unknown-keyword", ..Self::of(list) }
    }

    fn of_options(list: &'static str) -> Self {
        Self { code: "haproxy/unknown-option", ..Self::of(list) }
    }

    pub fn get(&self, word: &str) -> Option<Keyword> {
        self.words.get(word).copied().or_else(|| {
            let is_of_family = self.prefixes.iter().any(|prefix| word.starts_with(prefix));
            is_of_family.then_some(Keyword { takes_value: false, era: Era::Current })
        })
    }

    /// The keyword that an unknown word is a typo for, and how many edits away it is.
    pub fn nearest(&self, word: &str) -> Option<(usize, &'static str)> {
        let word = word.to_ascii_lowercase();
        let allowed = (word.len() / 3).clamp(1, 2);
        let candidates = self.words.keys().filter(|known| known.len().abs_diff(word.len()) <= allowed);
        let nearest = candidates.map(|known| (strsim::damerau_levenshtein(&word, known), *known)).min();
        nearest.filter(|&(distance, _)| distance <= allowed)
    }
}

pub type Words = LazyLock<Vocabulary>;

pub static SECTIONS: Words = LazyLock::new(|| {
    Vocabulary::of_keywords(
        "global defaults frontend backend listen userlist peers mailers resolvers cache program http-errors ring
         fcgi-app log-forward crt-store>3.0 traces>3.1 log-profile>3.1 acme>3.2 dynamic-update",
    )
});

pub static GLOBAL: Words = LazyLock::new(|| {
    Vocabulary::of_keywords(
        "anonkey>2.7 busy-polling ca-base chroot close-spread-time cluster-secret cpu-map cpu-policy>3.2 cpu-set>3.2
         crt-base daemon debug<2.3 default-path description dns-accept-family>3.2 expose-deprecated-directives>3.0
         expose-experimental-directives external-check fd-hard-limit force-cfg-parser-pause>3.1 gid grace group
         hard-stop-after insecure-fork-wanted insecure-setuid-wanted issuers-chain-path key-base>3.0 limited-quic>2.8
         localpeer log log-send-hostname log-tag master-worker max-spread-checks maxcompcpuusage maxcomprate maxconn
         maxconnrate maxpipes maxsessrate maxsslconn maxsslrate maxzlibmem mworker-max-reloads nbproc<2.5 nbthread
         no-memory-trimming no-quic>2.8 node noepoll noevports nogetaddrinfo nokqueue noktls>3.3 nopoll noreuseport
         nosplice numa-cpu-mapping pidfile pp2-never-send-local prealloc-fd>2.9 presetenv quiet resetenv
         server-state-base server-state-file set-dumpable set-var set-var-fmt setcap>2.9 setenv spread-checks stats
         stats-file>3.0 strict-limits thread-group thread-groups thread-hard-limit>3.0 trace uid ulimit-n unix-bind
         unsetenv user warn-blocked-traffic-after>3.1 zero-warning
         51degrees-* acme.* debug.* deviceatlas-* h1-* h2-* harden.* http-err-* http-fail-* httpclient.* lua-* module-*
         ocsp-update.* profiling.* ssl-* tune.* wurfl-*",
    )
});

pub static PROXY: Words = LazyLock::new(|| {
    Vocabulary::of_keywords(
        "acl appsession<1.6 backlog balance bind bind-process<2.7 block<2.1 capture clitcpka-cnt clitcpka-idle
         clitcpka-intvl clitimeout<2.1 compression contimeout<2.1 cookie crt>3.1 declare default-server default_backend
         description disabled dispatch dynamic-cookie-key email-alert enabled error-log-format errorfile errorfiles
         errorloc errorloc302 errorloc303 external-check filter force-persist fullconn grace<2.5 guid>3.0
         hash-balance-factor hash-preserve-affinity>3.2 hash-type http-after-response http-check http-error
         http-request http-response http-reuse http-send-name-header id ignore-persist load-server-state-from-file log
         log-format log-format-sd log-steps>3.1 log-tag max-keep-alive-queue max-session-srv-conns maxconn mode monitor
         monitor-net<2.3 monitor-uri option persist quic-initial>3.1 rate-limit redirect redisp<2.1 redispatch<2.1
         reqadd<2.1 reqallow<2.1 reqdel<2.1 reqdeny<2.1 reqiallow<2.1 reqidel<2.1 reqideny<2.1 reqipass<2.1 reqirep<2.1
         reqisetbe<1.6 reqitarpit<2.1 reqpass<2.1 reqrep<2.1 reqsetbe<1.6 reqtarpit<2.1 retries retry-on rspadd<2.1
         rspdel<2.1 rspdeny<2.1 rspidel<2.1 rspideny<2.1 rspirep<2.1 rsprep<2.1 server server-state-file-name
         server-template source srvtcpka-cnt srvtcpka-idle srvtcpka-intvl srvtimeout<2.1 ssl-f-use>3.2 stats stick
         stick-table tcp-check tcp-request tcp-response timeout transparent unique-id-format unique-id-header
         use-fcgi-app use-server use_backend",
    )
});

pub static OPTIONS: Words = LazyLock::new(|| {
    Vocabulary::of_options(
        "abortonclose accept-invalid-http-request accept-invalid-http-response
         accept-unsafe-violations-in-http-request>3.1 accept-unsafe-violations-in-http-response>3.1 allbackups
         checkcache clitcpka contstats disable-h2-upgrade dontlog-normal dontlognull external-check forceclose<2.1
         forwarded>2.8 forwardfor h1-case-adjust-bogus-client h1-case-adjust-bogus-server http-buffer-request
         http-drop-request-trailers>3.2 http-drop-response-trailers>3.2 http-ignore-probes http-keep-alive
         http-no-delay http-pretend-keepalive http-restrict-req-hdr-names http-server-close http-tunnel<2.1
         http-use-htx<2.5 http-use-proxy-header http_proxy<2.5 httpchk httpclose httplog httpslog
         idle-close-on-response independant-streams<2.1 independent-streams ldap-check log-health-checks
         log-separate-errors logasap mysql-check nolinger originalto persist pgsql-check prefer-last-server
         redis-check redispatch smtpchk socket-stats splice-auto splice-request splice-response spop-check srvtcpka
         ssl-hello-chk tcp-check tcp-smart-accept tcp-smart-connect tcpka tcplog transparent",
    )
});

pub static TIMEOUTS: Words = LazyLock::new(|| {
    Vocabulary::of(
        "check client client-fin client-hs>2.9 clitimeout<2.1 connect contimeout<2.1 http-keep-alive http-request queue
         server server-fin srvtimeout<2.1 tarpit tunnel",
    )
});

pub static GLOBAL_STATS: Words =
    LazyLock::new(|| Vocabulary::of("bind-process calculate-max-counters>3.3 maxconn= socket= timeout="));

pub static PROXY_STATS: Words = LazyLock::new(|| {
    Vocabulary::of(
        "admin= auth= enable hide-version http-request= realm= refresh= scope= show-desc show-legends show-modules
         show-node show-version>3.3 uri=",
    )
});

pub static FACILITIES: Words = LazyLock::new(|| {
    Vocabulary::of(
        "alert audit auth auth2 cron cron2 daemon ftp kern local0 local1 local2 local3 local4 local5 local6 local7 lpr
         mail news ntp syslog user uucp",
    )
});

pub static LEVELS: Words = LazyLock::new(|| Vocabulary::of("emerg alert crit err warning notice info debug"));

pub static HTTP_CHECKS: Words =
    LazyLock::new(|| Vocabulary::of("comment= connect disable-on-404 expect= send send-state set-var* unset-var*"));

pub static TCP_CHECKS: Words = LazyLock::new(|| {
    Vocabulary::of("comment= connect expect= send= send-binary= send-binary-lf= send-lf= set-var* unset-var*")
});

pub static EXPECTATIONS: Words = LazyLock::new(|| {
    Vocabulary::of(
        "binary= binary-lf= comment= error-status= fhdr= hdr= min-recv= ok-status= on-error= on-success= rbinary=
         rstatus= rstring= status= status-code= string= string-lf= tout-status= !*",
    )
});

pub static TCP_REQUESTS: Words = LazyLock::new(|| Vocabulary::of("connection= content= inspect-delay= session="));

pub static MODES: Words = LazyLock::new(|| Vocabulary::of("tcp http health<2.3 log>2.9 spop>3.1"));

pub static ALGORITHMS: Words = LazyLock::new(|| {
    Vocabulary::of(
        "first hash leastconn log-hash>2.9 random roundrobin source static-rr sticky>2.9 uri url_param hdr(* random(*
         rdp-cookie*",
    )
});

pub static BIND: Words = LazyLock::new(|| {
    Vocabulary::of_options(
        "accept-netscaler-cip= accept-proxy allow-0rtt alpn= backlog= ca-file= ca-ignore-err= ca-sign-file=
         ca-sign-pass= ca-verify-file= ciphers= ciphersuites= client-sigalgs=>2.8 crl-file= crt= crt-ignore-err=
         crt-list= curves= default-crt=>3.0 defer-accept ecdhe= expose-fd= force-sslv3 force-tlsv10 force-tlsv11
         force-tlsv12 force-tlsv13 generate-certificates gid= group= guid-prefix=>3.0 id= idle-ping=>3.2 interface=
         label=>3.2 level= maxconn= mode= mss= name= namespace= nbconn=>2.9 nice= no-alpn>2.8 no-ca-names no-sslv3
         no-strict-sni>3.2 no-tls-tickets no-tlsv10 no-tlsv11 no-tlsv12 no-tlsv13 npn= prefer-client-ciphers
         process=<2.7 proto= quic-cc-algo= quic-force-retry quic-socket=>2.9 severity-output= shards= sigalgs=>2.8 ssl
         ssl-max-ver= ssl-min-ver= strict-sni tcp-ut= tfo thread= tls-ticket-keys= tls-tickets>3.2 transparent uid=
         user= v4v6 v6only verify=",
    )
});

pub static SERVER: Words = LazyLock::new(|| {
    Vocabulary::of_options(
        "addr= agent-addr= agent-check agent-inter= agent-port= agent-send= allow-0rtt alpn= backup ca-file= check
         check-alpn= check-pool-conn-name=>3.2 check-proto= check-reuse-pool>3.2 check-send-proxy check-sni= check-ssl
         check-via-socks4 ciphers= ciphersuites= client-sigalgs=>2.9 cookie= crl-file= crt= curves=>2.9 disabled
         downinter= enabled error-limit= fall= fastinter= force-sslv3 force-tlsv10 force-tlsv11 force-tlsv12
         force-tlsv13 guid=>3.0 hash-key=>3.0 id= idle-ping=>3.2 init-addr= init-state=>3.1 inter= log-bufsize=>2.9
         log-proto= max-reuse= maxconn= maxqueue= minconn= namespace= no-agent-check no-backup no-check
         no-check-reuse-pool>3.2 no-check-send-proxy no-check-ssl no-renegotiate>3.2 no-send-proxy no-send-proxy-v2
         no-send-proxy-v2-ssl no-send-proxy-v2-ssl-cn no-ssl no-ssl-reuse no-sslv3 no-tfo no-tls-tickets no-tlsv10
         no-tlsv11 no-tlsv12 no-tlsv13 non-stick npn= observe= on-error= on-marked-down= on-marked-up=
         pool-conn-name=>3.0 pool-low-conn= pool-max-conn= pool-purge-delay= port= proto= proxy-v2-options= redir=
         renegotiate>3.2 resolve-net= resolve-opts= resolve-prefer= resolvers= rise= send-proxy send-proxy-v2
         send-proxy-v2-ssl send-proxy-v2-ssl-cn set-proxy-v2-tlv-fmt=>2.9 shard=>2.7 sigalgs=>2.9 slowstart= sni=
         socks4= source= interface= ssl ssl-max-ver= ssl-min-ver= ssl-reuse stick strict-maxconn>3.2 tcp-ut= tfo
         tls-tickets track= usesrc= verify= verifyhost= weight= ws=",
    )
});
