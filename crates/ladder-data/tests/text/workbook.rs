//! xlsx workbooks.

use crate::support::{Look, assert_refused, attempt, read, zip_of};

/// A workbook whose rows end at `;` and cells at `,`. A cell that starts with `@` has a date's style.
fn workbook(sheets: &[(&str, &str)]) -> Vec<u8> {
    let (mut listed, mut related, mut members) = (String::new(), String::new(), Vec::new());
    for (at, (name, rows)) in sheets.iter().enumerate() {
        let row = |(row, line): (&str, u32)| {
            let cell = |(cell, column): (&str, char)| match cell.strip_prefix('@') {
                _ if cell.is_empty() => String::new(),
                Some(days) => format!(r#"<c r="{column}{line}" s="1"><v>{days}</v></c>"#),
                None if cell.parse::<f64>().is_ok() => {
                    format!(r#"<c r="{column}{line}"><v>{cell}</v></c>"#)
                }
                None => {
                    format!(r#"<c r="{column}{line}" t="inlineStr"><is><t>{cell}</t></is></c>"#)
                }
            };
            format!(
                r#"<row r="{line}">{}</row>"#,
                row.split(',').zip('A'..).map(cell).collect::<String>()
            )
        };
        let rows: String = rows.split(';').zip(1..).map(row).collect();
        members.push((
            format!("xl/worksheets/{at}.xml"),
            format!("<worksheet><sheetData>{rows}</sheetData></worksheet>"),
        ));
        listed += &format!(r#"<sheet name="{name}" sheetId="{at}" r:id="r{at}"/>"#);
        related += &format!(
            r#"<Relationship Id="r{at}" Type="{TYPES}/worksheet" Target="worksheets/{at}.xml"/>"#
        );
    }
    let book =
        format!(r#"<Relationship Id="r" Type="{TYPES}/officeDocument" Target="xl/workbook.xml"/>"#);
    let styles =
        r#"<styleSheet><cellXfs><xf numFmtId="0"/><xf numFmtId="22"/></cellXfs></styleSheet>"#;
    members.extend([
        ("_rels/.rels".into(), format!("<Relationships>{book}</Relationships>")),
        (
            "xl/workbook.xml".into(),
            format!(r#"<workbook xmlns:r="{TYPES}"><sheets>{listed}</sheets></workbook>"#),
        ),
        ("xl/_rels/workbook.xml.rels".into(), format!("<Relationships>{related}</Relationships>")),
        ("xl/styles.xml".into(), styles.into()),
    ]);
    zip_of(&members.iter().map(|(name, text)| (name.as_str(), text.as_bytes())).collect::<Vec<_>>())
}

const TYPES: &str = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";

#[test]
fn the_longest_sheet_is_read_with_its_dates_and_times() {
    let rows = ",Prices;;,Date,Time,Close,x;,@45293,@0.39583333333333331,1.234;,@45294,@0.5,2,7";
    let loaded = read(workbook(&[("About", "Made up"), ("Daily", rows), ("Empty", "")]), "");
    assert_eq!(loaded.rows(), ["2024-01-02T09:30:00Z 1.234", "2024-01-03T12:00:00Z 2"]);
    assert_eq!(loaded.bars.column("x").unwrap().first_bar(), 1);
    loaded.assert_noted("the longest sheet is read, `Daily`");
}

#[test]
fn sheets_with_one_header_need_a_symbol() {
    let file = workbook(&[("AAA", "Close;1;2"), ("BBB", "Close;3")]);
    assert_refused(&file, "", &["`AAA`, `BBB`", "--symbol"]);
    assert_eq!(read(&file, "--symbol BBB").bars.close(), [3.0]);
}

#[test]
fn a_fault_has_its_row_and_damage_causes_no_panic() {
    let file = workbook(&[("A", "Date,Close;;@45293,1;@45294,oops")]);
    assert_refused(&file, "", &["row 4, column `Close`", "`oops`"]);
    assert_refused(workbook(&[("A", "")]), "", &["the file is empty"]);
    for at in 0..file.len() {
        let mut damaged = file.clone();
        damaged[at] ^= 0x55;
        assert!(attempt(damaged, "").is_err(), "{at}");
    }
}
