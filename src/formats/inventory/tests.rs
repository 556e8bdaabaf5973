//! How each form of value, line and range is read.

use super::*;
use crate::finding::Effect;
use crate::source::Sources;

fn parsed(text: &str) -> Parsed {
    parse(Sources::default().add("inventory".into(), text.into()))
}

fn spelt(data: &Data) -> String {
    match &data.value {
        Value::Text(text, TextKind::BrokenLiteral) => format!("broken {text}"),
        Value::Text(text, _) => format!("text {text}"),
        Value::List(items) => format!("list of {}", items.len()),
        Value::Map(entries) => format!("map of {}", entries.len()),
        other => format!("{other:?}"),
    }
}

#[test]
fn a_host_line_uses_up_one_layer_of_quotes() {
    for (written, on_host_line, in_section) in [
        (r#""1""#, "Integer(1)", "text 1"),
        (r#""3.10""#, "Float(3.1)", "text 3.10"),
        ("010", "text 010", "text 010"),
        ("true", "text true", "text true"),
        ("1,2", "list of 2", "list of 2"),
        ("['a','b']", "broken [a,b]", "list of 2"),
        (r#""{'a': 'b'}""#, "map of 1", "text {'a': 'b'}"),
        ("a#b", "text a", "text a#b"),
        ("1 # c", "Integer(1)", "Integer(1)"),
        (r"a\b", "text ab", r"text a\b"),
    ] {
        let sections = parsed(&format!("h k={written}\r\n[g:vars]\r\nk = {written}")).sections;
        assert_eq!(spelt(&sections[0].hosts[0].variables[0].1), on_host_line);
        assert_eq!(spelt(&sections[1].variables[0].1), in_section);
    }
}

#[test]
fn the_parts_of_a_literal_have_their_own_spans_and_its_passwords_are_secret() {
    let sources = Sources::default();
    let file = sources.add("inventory".into(), "[g:vars]\nk=[{'né': 'x', 'bindPassword': 'hunter2'}]\n".into());
    assert_eq!(file.slice(parse(file).sections[1].variables[0].1.items()[0].get("né").unwrap().span), "'x'");
    assert_eq!(&file.text[file.secrets()[0].clone()], "'hunter2'");
}

#[test]
fn yaml_values_are_typed_as_python_types_them() {
    for (written, wanted) in [
        ("OFF", "Bool(false)"),
        ("y", "text y"),
        ("010", "Integer(8)"),
        ("1e3", "text 1e3"),
        ("52:54:00:12:34:56", "Integer(41135085296)"),
        ("02:00:00:12:34:56", "text 02:00:00:12:34:56"),
        ("!vault x", "Unknown"),
    ] {
        assert_eq!(spelt(&parsed(&format!("all:\n  vars:\n    k: {written}\n")).sections[0].variables[0].1), wanted);
    }
}

#[test]
fn ranges_expand_and_ports_come_off() {
    let line = &parsed("f[08:10:2]-[a:b]:22\n").sections[0].hosts[0];
    assert_eq!((line.names.value.join(" ").as_str(), line.port), ("f08-a f08-b f10-a f10-b", Some(22)));
    assert_eq!(parsed("[2001:db8::1]:24\n").sections[0].hosts[0].names.value, ["2001:db8::1"]);
}

#[test]
fn each_fault_is_one_defect() {
    let long = format!("[g]\n{}[1:2]", "a".repeat(300));
    for (text, code) in [
        ("[ g ]\nh", "ansible/bad-header"),
        ("[g:var]\na=1", "ansible/bad-header"),
        ("[g] ; c", "ansible/bad-header"),
        ("[g\nh", "ansible/bad-header"),
        ("[g]\nh k = 1", "ansible/bad-host-variable"),
        ("[g]\nh k=it's", "ansible/unclosed-quote"),
        ("[g]\nhosts:", "ansible/yaml-in-ini"),
        ("[g:children]\na b", "ansible/bad-child"),
        ("[g]\na[1-3]", "ansible/bad-range"),
        ("[g]\na[01:3]", "ansible/bad-range"),
        ("[g]\na[1:]b", "ansible/bad-range"),
        ("[g]\na[c:a]", "ansible/bad-range"),
        ("[g]\na[1:c]", "ansible/bad-range"),
        (&long, "ansible/bad-range"),
        ("[g:vars]\nk=[1,\n 2,\n 3]", "ansible/bad-variable-line"),
        ("[g:vars]\nk=“a”", "ansible/pasted-quotes"),
        ("\u{feff}[g]\nh", "file/byte-order-mark"),
        ("all:\n  hosts:\n    - h\n", "ansible/list-in-group"),
        ("all:\n  hosts:\n    h: 1\n", "ansible/not-a-mapping"),
        ("all:\n  hosts:\n---\nb:\n", "ansible/several-documents"),
        ("[g]\na[3:1]", "ansible/empty-range"),
        ("[g]\nh\u{a0}k=1", "ansible/variable-as-host"),
        ("[g:vars]\nh k=1", "ansible/host-as-variable"),
        ("[g]\na[0:99999999999]", "file/over-limit"),
        ("[g]\na[1:999][1:999]", "file/over-limit"),
    ] {
        assert_eq!(parsed(text).defects.iter().map(|defect| defect.code).collect::<Vec<_>>(), [code], "{text}");
    }
    for text in
        ["[g] # c\nh k=\"it's\"\na[01:03]\nb[a:c]\n[p:children]\ng\n[g:vars]\nk='a'", "---\nall:\n  hosts:\n    h:\n"]
    {
        assert!(parsed(text).defects.is_empty(), "{text}");
    }
}

#[test]
fn a_line_left_for_later_is_unknown() {
    let parsed = parsed("[g]\n<first master> k=1\n");
    assert_eq!((parsed.defects.len(), parsed.unknown_lines.len()), (0, 1));
}

#[test]
fn keys_of_storage_and_subscriptions_are_secret() {
    for name in ["azure_blob_accountkey", "heketi_admin_key", "heketi_user_key", "rhsm_activationkey", "rhsub_ak"] {
        assert!(super::is_secret_name(name), "{name}");
    }
    assert!(!super::is_secret_name("ssh_public_key"));
}

#[test]
fn a_whole_word_on_a_host_line_may_be_left_for_later() {
    let left = parsed("[g]\na x=1 {{MORE}}\n");
    assert!(left.defects.is_empty() && left.unknown_lines.len() == 1);
    for wrong in ["[g]\na x={{ y }}\n", "[g]\na x=1 stray {{MORE}}\n"] {
        assert_eq!(parsed(wrong).defects[0].effect, Effect::Refused, "{wrong}");
    }
}

#[test]
fn a_byte_order_mark_is_told_by_what_ansible_makes_of_it() {
    for (opening, words) in
        [("[g]", "cannot read"), ("# a\n[g]", "the name of a host"), ("a\n[g]", "first host's name")]
    {
        assert!(parsed(&format!("\u{FEFF}{opening}\n")).defects[0].message.contains(words), "{opening}");
    }
}

#[test]
fn the_size_of_an_inventory_is_bounded() {
    let with_list = |items| parsed(&format!("[g:vars]\na=[{}]\n", "1,".repeat(items)));
    assert_eq!(with_list(limits::INVENTORY_ENTRIES).defects[0].effect, Effect::OverLimit);
    assert!(with_list(1_000).defects.is_empty());
}
