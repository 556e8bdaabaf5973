use super::*;
use crate::source::Sources;
use crate::testing::Lab;
use crate::testing::certificates::{ca, leaf};

#[test]
fn pem_and_der_give_the_same_certificate_and_key() {
    let issued = leaf(&["api.lab.test", "10.0.0.1"]).self_signed();
    let lab = Lab::empty().write("a.txt", issued.pem() + &issued.key_pem()).write("b.bin", issued.der());
    lab.install(|install| {
        assert_eq!((install.site.bundles.len(), install.site.keys.len()), (2, 1));
        for certificate in install.site.bundles.iter().map(|bundle| &bundle.certificates[0]) {
            assert_eq!(certificate.dns_names, ["api.lab.test"]);
            assert_eq!(certificate.addresses[0].to_string(), "10.0.0.1");
            assert_eq!(install.site.keys[0].public.as_ref(), Some(&certificate.key));
        }
    });
}

#[test]
fn what_go_does_not_load_is_refused_with_its_cause() {
    let pem = ca("Root").self_signed().pem();
    for (text, cause) in [
        (format!("  {}", pem.replace('\n', "\n  ")), "indented"),
        (pem.replace('\n', " "), "one line"),
        (format!("{}{pem}", pem.trim_end()), "shares"),
        (format!("\u{FEFF}{pem}"), "byte order mark"),
        (pem.replace("CERTIFICATE", "TRUSTED CERTIFICATE"), "TRUSTED"),
        (pem.replacen('\n', "\n# ours\n", 1), "base64"),
        (pem[..200].to_owned(), "END"),
        (pem.replacen("MII", "AII", 1), "X.509"),
        ("two lines\nof prose\n".to_owned(), "no certificate"),
    ] {
        Lab::empty().write("ca.crt", text).errs("syntax/refused", &[cause]);
    }
    Lab::empty().write("ca.crt", format!("# Root\n{}\n\n", pem.replace('\n', "\r\n"))).is_clean();
    Lab::empty().write("ca.crt", format!("{pem}{}", &pem[..200])).warns("syntax/suspect", &["END"]);
}

#[test]
fn stand_ins_and_the_systems_store_are_no_defects() {
    let trusted = ca("Root").self_signed().pem().replace("CERTIFICATE", "TRUSTED CERTIFICATE");
    Lab::empty()
        .write("a.crt", "-----BEGIN CERTIFICATE-----\n<paste it here>\n-----END CERTIFICATE-----\n")
        .write("b.crt", "$ANSIBLE_VAULT;1.1;AES256\n6162\n6364\n")
        .write("c.crt", "")
        .write("ca-bundle.trust.crt", trusted)
        .is_clean();
}

#[test]
fn an_embedded_bundle_has_a_place_for_each_block_and_keeps_what_it_could_not_read() {
    let root = ca("Root").self_signed();
    let pem = format!("{}{}{}done\n", root.pem(), root.key_pem(), root.pem());
    let sources = Sources::default();
    let file = sources.add("a.yaml".to_owned(), format!("bundle: |\n  {}", pem.replace('\n', "\n  ")).into_bytes());
    let bundle = embedded(file, file.span(8..file.text.len()), &pem);
    assert_eq!(file.slice(bundle.certificates[1].span), "-----BEGIN CERTIFICATE-----");
    assert_ne!(bundle.certificates[0].span, bundle.certificates[1].span);
    assert_eq!(bundle.faults[0].kind, BadBlockKind::PrivateKey);
    assert_eq!(bundle.rest.map(|rest| file.slice(rest)), Some("done"));
    assert_eq!(file.secrets().len(), 1);
    assert_eq!(embedded(file, file.span(0..6), &root.pem()).rest, None);
}

#[test]
fn a_der_file_is_judged_like_pem_and_refused_if_it_is_cut() {
    let der = |name| leaf(&[name]).self_signed().der();
    let whole = der("api.lab.example.test");
    Lab::dnsmasq().write("api.cer", whole.clone()).is_clean();
    Lab::dnsmasq().write("api.cer", der("www.example.test")).errs("cert/name-mismatch", &["api.lab.example.test"]);
    Lab::dnsmasq().write("api.cer", &whole[..whole.len() - 9]).errs("syntax/refused", &["no certificate"]);
}

#[test]
fn a_damaged_key_and_utf_16_are_refused() {
    let root = ca("Root").self_signed();
    Lab::empty().write("a.key", root.key_pem()).is_quiet("syntax/refused");
    let finding = Lab::empty().write("a.key", root.key_pem().replace('\n', " ")).errs("syntax/refused", &["one line"]);
    assert_eq!(finding.code, Some("pem/damaged-key"));
    let wide: Vec<u8> = format!("\u{FEFF}{}", root.pem()).encode_utf16().flat_map(u16::to_le_bytes).collect();
    Lab::empty().write("ca.crt", wide).errs("syntax/refused", &["UTF-16", "a PEM reader"]);
}
