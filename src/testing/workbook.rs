//! Small Excel workbooks.

use std::fmt::Write as _;
use std::io::Write;

const RELATIONS: &str = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";

/// Each sheet has a name, its cells between commas, and XML to follow them.
pub fn of(sheets: &[(&str, &str, &str)]) -> Vec<u8> {
    with_xml(&sheets.iter().map(|&(name, cells, after)| (name, sheet_xml(cells, after))).collect::<Vec<_>>())
}

pub fn sheet_xml(cells: &str, after: &str) -> String {
    let mut xml = "<worksheet><sheetData>".to_owned();
    for (row, line) in (1..).zip(cells.lines()) {
        xml += "<row>";
        for (column, cell) in ('A'..).zip(line.split(',')) {
            write!(xml, r#"<c r="{column}{row}" t="inlineStr"><is><t>{cell}</t></is></c>"#).unwrap();
        }
        xml += "</row>";
    }
    xml + "</sheetData>" + after + "</worksheet>"
}

pub fn with_xml(sheets: &[(&str, String)]) -> Vec<u8> {
    let relation = |id: &str, kind: &str, target: &str| {
        format!(r#"<Relationship Id="{id}" Type="{RELATIONS}/{kind}" Target="{target}"/>"#)
    };
    let (mut listed, mut related, mut parts) = (String::new(), String::new(), Vec::new());
    for (number, (name, xml)) in (1..).zip(sheets) {
        write!(listed, r#"<sheet name="{name}" sheetId="{number}" r:id="s{number}"/>"#).unwrap();
        related += &relation(&format!("s{number}"), "worksheet", &format!("worksheets/sheet{number}.xml"));
        parts.push((format!("xl/worksheets/sheet{number}.xml"), xml.clone()));
    }
    let root = relation("book", "officeDocument", "xl/workbook.xml");
    parts.extend([
        ("_rels/.rels".to_owned(), format!("<Relationships>{root}</Relationships>")),
        (
            "xl/workbook.xml".to_owned(),
            format!(r#"<workbook xmlns:r="{RELATIONS}"><sheets>{listed}</sheets></workbook>"#),
        ),
        ("xl/_rels/workbook.xml.rels".to_owned(), format!("<Relationships>{related}</Relationships>")),
    ]);
    let mut zip = rawzip::ZipArchiveWriter::new(Vec::new());
    for (name, content) in &parts {
        let file = zip.new_file(name.as_str()).compression_method(rawzip::CompressionMethod::DEFLATE);
        let (mut entry, config) = file.start().unwrap();
        let mut writer = config.wrap(flate2::write::DeflateEncoder::new(&mut entry, flate2::Compression::fast()));
        writer.write_all(content.as_bytes()).unwrap();
        let (encoder, descriptor) = writer.finish().unwrap();
        encoder.finish().unwrap();
        entry.finish(descriptor).unwrap();
    }
    zip.finish().unwrap()
}
