use super::*;
use crate::source::Sources;

fn scrubbed(file: &str, sentence: &str) -> String {
    Hidden::of(Sources::default().add("a".into(), file.into())).scrub(sentence)
}

#[track_caller]
fn assert_masked(mask: fn(&str) -> String, texts: &[&str]) {
    let leaks: Vec<String> = texts.iter().map(|text| mask(text)).filter(|shown| shown.contains("hunter")).collect();
    assert!(leaks.is_empty(), "{leaks:#?}");
}

#[test]
fn secrets_are_found_in_a_file_that_no_reader_understood() {
    for text in [
        "pullSecret: '{\"auths\":{\"quay.io\":{\"auth\":\"hunter2\"}}}'",
        "pullSecret: |\n  {\"auths\":\n   hunter2}\nnext: 1",
        "   \"auth\": \"hunter2\",",
        "httpProxy: http://bob:hunter2@proxy.test:3128",
        "export http_proxy=bob:hunter2@proxy.test:3128",
        "    stats auth admin:hunter2",
        "key k { secret \"hunter2\"; };",
        "node1 ansible_ssh_pass=hunter2",
        "ansible_password\u{A0}hunter2",
        "rhsm_activationkey: hunter2",
        "openshift_master_htpasswd_users:\n\tadmin: hunter2",
        "-----BEGIN EC PRIVATE KEY-----\nhunter2\n-----END EC PRIVATE KEY-----",
    ] {
        assert!(!masked(text).contains("hunter2"), "{text}");
    }
}

#[test]
fn a_sentence_may_not_quote_the_secret_of_a_damaged_line() {
    let sources = Sources::default();
    let file = sources.add("a".into(), b"key k { secret \"Zq9hunter2\" };".to_vec());
    assert_eq!(Hidden::of(file).scrub("a `;` is missing after `Zq9hunter2`"), "a `;` is missing after `********`");
}

#[test]
fn ordinary_lines_are_left_alone() {
    let text = "proxy_pass api;\nhttpProxy: http://proxy.test:3128\nsshKey: ssh-rsa AAAA me@x.test\npullSecretRef:\n  name: x\n";
    assert_eq!(masked(text), text);
}

#[test]
fn offsets_follow_the_masking() {
    let sources = Sources::default();
    let file = sources.add("a".into(), b"a=0123456789abcdef b=2".to_vec());
    file.mark_secret(file.span(2..18));
    let mut offsets = [2, 18, 19];
    let hidden = Hidden::of(file);
    assert_eq!(hidden.show(file.first_line(), &mut offsets), "a=******** b=2");
    assert_eq!(offsets, [2, 10, 11]);
    assert_eq!(hidden.scrub("`0123456789abcdef` is wrong"), "`********` is wrong");
}

#[test]
fn a_login_is_masked_in_any_address_and_any_text() {
    let addresses = [
        "http://bob@corp.test:hunter2@proxy.test:3128",
        "server: https://admin@vsphere.local:hunter2@vc.test/sdk",
        "- bob:hunter2@mirror.test:5000/ocp@sha256:0a",
        "`root:hunter2@10.0.0.1/redfish/v1` is no address",
        "http://bob:a,hunter2@proxy",
        "http://bob:12/hunter2@proxy",
        "http://bob:a'b\"hunter2@proxy",
        "http://bob:a@hunter2#1@proxy",
        "http://bob:my hunter2@proxy",
        "http://bob:hunter2://a@proxy",
        "http://bob:hunter2proxy.test:3128",
        "http://bob@corp:hunter2",
        "http://a:hunter2@one,https://b:hunter2@two",
        "https://ghp_hunter2hunter2hunter2@git.test/a",
    ];
    for mask in [scrub, masked, masked_log_line] {
        assert_masked(mask, &addresses);
    }
    assert_eq!(
        scrub(r#"{"a":"https://x:1/","b":"u:p@h","c":"me@x"}"#),
        r#"{"a":"https://x:1/","b":"u:********@h","c":"me@x"}"#
    );
}

#[test]
fn a_login_is_masked_among_the_arguments_of_a_command() {
    let commands = [
        "curl -u bob:hunter2 https://mirror.test",
        "curl -sku 'bob:my hunter2' https://mirror.test",
        "curl -ubob:hunter2 x",
        "curl --proxy-user=bob:hunter2 x",
        "curl -H 'Authorization: Basic hunter2' x",
        "curl -H 'X-Auth-Token: hunter2' x",
        "/usr/bin/podman login mirror.test -p hunter2",
        "oc login -u kubeadmin -p=hunter2",
        "skopeo copy --dest-creds bob:hunter2 a b",
        "htpasswd -bBc users admin hunter2",
        "ipmitool -I lanplus -H 10.0.0.1 -P hunter2 power on",
        "sshpass -phunter2 ssh core@node",
        "govc ls -u root:hunter2@vc.test",
        "anything -U root -P hunter2",
        "nsupdate -y hmac-sha256:ddns:hunter2",
        "echo root:hunter2 | chpasswd",
        "oc create secret generic a --from-literal=b=hunter2",
        "./mirror-registry install --initPassword hunter",
        r#""cmd": ["podman", "login", "-p", "hunter2"]"#,
        r#"{"cmd":["skopeo","--creds","bob:hunter2"]}"#,
        "['htpasswd', '-b', 'users', 'admin', 'hunter2']",
    ];
    assert_masked(masked, &commands);
    assert_masked(masked_log_line, &commands);
    assert_masked(masked, &["podman login \\\n  -p \\\n  hunter2", "args:\n- login\n- -p\n- hunter2"]);
}

#[test]
fn a_value_is_masked_wherever_a_slip_has_put_it() {
    assert_masked(
        masked,
        &[
            "bmc:\n  password:\n  hunter2\n",
            "password:\n\n    hunter2\n",
            "password: 'one\ntwo hunter2'\n",
            "password: one\nhunter2\n",
            "pasword: hunter2",
            "pullSecert: hunter2",
            "passwordhunter2",
            "ansible_become_pass hunter2",
            "node1 ansible_ssh_pass hunter2",
            "node1 ansible_ssh_pass='a b=hunter2' x=1",
            "ansible_password=\nhunter2",
            "pullSecret: |\n{“auths”:{“quay.io”:{“auth”:“hunter2”}}}",
            "pullSecret: '{\n\"a\": {\n\"b\": \"hunter2\"\n}}'",
            r#"{"httpHeaders":[{"value":"a]hunter2","name":"X-Mine"}]}"#,
            "http_headers:\n- name: X-Mine\n  value: hunter2",
            "env:\n- name: DB_PASSWORD\n  value: hunter2",
            "<password>hunter2</password>",
            "# the password is hunter2",
            "auth_pass hunter2",
            "key k { secret hunter; }",
            "http-request set-header Authorization hunter",
            "WHO=bob:hunter2\nexport https_proxy=http://$WHO@proxy.test",
            "P=hunter2\ncurl -u bob:${P} x",
            "https://images.test/a.iso?sig=hunter2",
        ],
    );
}

#[test]
fn a_kubernetes_secret_shows_only_its_name_and_keys() {
    assert_masked(
        masked,
        &[
            "kind: Secret\nstringData:\n  name: \"hunter2\n",
            "data:\n  a: hunter2\nkind: Secret\n",
            "kind: Secret\ndata\n  a: hunter2\n",
            "kind: Secret\ndata:\na: hunter2\n",
            "kind: Secret\ndata:\n  a: |\n    name: hunter2\n",
            "apiVersion: v1\ndata:\n  a: hunter2\n",
            "items:\n- data: {a: hunter2}\n  kind: Secret\n",
            r#"{"data":{"a":"hunter2"},"kind":"Secret"}"#,
        ],
    );
    let list = "- kind: Secret\n  metadata:\n    name: s\n  data:\n    a: b\n- kind: ConfigMap\n  data:\n    a: c\n";
    assert_eq!(masked(list), list.replace("a: b", "a: ********"));
}

#[test]
fn what_only_resembles_a_secret_stays_readable() {
    for text in [
        "mirror.test:5000/ocp/release@sha256:0123456789abcdef0123456789abcdef",
        "mirror.test:5000/ocp/release@${DIGEST}",
        "scp a core@node:/tmp",
        "ssh://git@git.test:team/repository.git docker://mirror.test/a@sha256:abcdefabcdef",
        "http://proxy.test:31z8 http://[fd00::1]:80 http://<host>:<port> http://fd00::abcd:80/",
        "mkdir -p /srv/www && podman run -u 0:0 --name a b",
        "credentialsMode: Manual\nbmcCredentialsName: {name: a}\nrouter_key: /etc/pki/router.key",
        "credentials:\n- hostName: a\n  address: redfish://10.0.0.1/1\n  username: root",
        "auth IN A 10.0.0.1\nserver token 10.0.0.1:80 check\nkey rndc-key {",
        "# the pull secret comes from the console\nsshKey: ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIKLgXgQg1ZNwBo2diI",
        "- key: node-role.kubernetes.io/master\n  ipFamily: DualStackIPv4Primary",
    ] {
        assert_eq!(masked(text), text);
    }
    assert_eq!(masked("a ansible_ssh_pass=x ip=10.0.0.1"), "a ansible_ssh_pass=******** ip=10.0.0.1");
}

#[test]
fn a_log_keeps_its_settings_and_reasons() {
    for line in [
        r#"Get "https://api.lab.test:6443/version?timeout=32s": EOF"#,
        "https://api.lab.test:6443/api/v1/nodes?fieldSelector=metadata.name%3Da&limit=500&resourceVersion=0",
        "Degraded is True with OAuthServerRouteEndpointAccessibleController_SyncError::IngressStateEndpoints_MissingSubsets",
        r#"OAuthSessionSecretDegraded: secret "v4-0-config-system-session" not found"#,
        "failed to get token: connection refused; platform.vsphere.password: Required value",
    ] {
        assert_eq!(masked_log_line(line), line);
    }
    assert_masked(masked_log_line, &[r#"pullSecret: Invalid value: "hunter2": no"#, "password: hunter", "?a=hunter2"]);
}

#[test]
fn a_sentence_may_not_quote_a_part_of_a_secret_or_another_form_of_it() {
    let file = "proxy: http://bob:Tr0ub4dor/Horse@proxy.test\npassword: staple\n";
    for (sentence, shown) in [
        ("tr0ub4dor.lab.test does not resolve", "********.lab.test does not resolve"),
        ("`Tr0ub4d…` is too long", "`********…` is too long"),
        ("`horse` is no path", "`********` is no path"),
        ("`staple` is unknown", "`********` is unknown"),
    ] {
        assert_eq!(scrubbed(file, sentence), shown);
    }
}

#[test]
fn a_weak_password_is_not_given_away_by_masking_the_word() {
    let sentence = "the cluster has no `password` for registry.redhat.io or quay.io";
    for password in ["redhat", "Cluster123", "password", r#"{"auths":{"quay.io":{}}}"#] {
        assert_eq!(scrubbed(&format!("password: {password}"), sentence), sentence);
    }
}

#[test]
fn names_are_told_by_their_words() {
    for name in ["tsig_key", "registry_auth", "registry_creds", "ipmi_pass_1", "bindPassword", "rootpw", "tls.key"] {
        assert!(names::is_secret_name(name), "{name}");
    }
    for name in ["sshKey", "password_file", "pullSecretRef", "credentialsMode", "bypass", "oauth", "secret.test", "key"]
    {
        assert!(!names::is_secret_name(name), "{name}");
    }
}

#[test]
fn no_text_makes_the_masker_panic() {
    let pieces = "password|key|name|value|kind: Secret|data|login|-p|-u|--token|echo|htpasswd|://|@|:|=| |\n|\r\n|\t|'|\"|“|\
                  \u{A0}|\\|{|}|[|]|,|é|-|- |---|$|#|aB3dE6gH|?a=|<|>";
    let (pieces, mut random): (Vec<&str>, _) = (pieces.split('|').collect(), fastrand::Rng::with_seed(7));
    for _ in 0..3000 {
        let text: String = (0..random.usize(1..14)).map(|_| pieces[random.usize(..pieces.len())]).collect();
        assert_eq!(masked(&text).matches('\n').count(), text.matches('\n').count(), "{text:?}");
        masked_log_line(&text);
        scrubbed(&text, &text);
    }
}
