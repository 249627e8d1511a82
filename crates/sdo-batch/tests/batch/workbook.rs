//! Workbooks, written here part by part.

use std::io::{Cursor, Write};

use sdo_batch::Input;
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use crate::input::{A, layout, read, refuses};

type Book = Input<Cursor<Vec<u8>>>;

fn zipped(parts: &[(&str, &str)]) -> Vec<u8> {
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, xml) in parts {
        zip.start_file(*name, SimpleFileOptions::default()).unwrap();
        zip.write_all(xml.replace("$A", A).as_bytes()).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

/// Each sheet is its attributes and its XML.
fn xlsx(sheets: &[(&str, &str)], more: &[(&str, &str)]) -> Book {
    let (mut book, mut relations, mut parts) = (String::new(), String::new(), Vec::new());
    for (n, (attributes, xml)) in sheets.iter().enumerate() {
        book += &format!("<sheet {attributes} r:id='r{n}'/>");
        relations += &format!("<Relationship Id='r{n}' Target='worksheets/{n}.xml'/>");
        parts.push((format!("xl/worksheets/{n}.xml"), format!("<worksheet>{xml}</worksheet>")));
    }
    parts.push(("xl/workbook.xml".into(), format!("<workbook><sheets>{book}</sheets></workbook>")));
    parts.push(("xl/_rels/workbook.xml.rels".into(), format!("<all>{relations}</all>")));
    let parts = parts.iter().map(|(name, xml)| (name.as_str(), xml.as_str()));
    Input::new(Cursor::new(zipped(&Vec::from_iter(parts.chain(more.iter().copied())))))
}

/// Rows of cells parted by `|`. A cell is text, or its own XML.
fn grid(rows: &[&str]) -> String {
    let cell = |cell: &str| match cell.starts_with('<') {
        true => cell.to_owned(),
        false => format!("<c t='inlineStr'><is><t>{cell}</t></is></c>"),
    };
    let row = |row: &&str| format!("<row>{}</row>", String::from_iter(row.split('|').map(cell)));
    rows.iter().map(row).collect()
}

fn ods(tables: &str) -> Book {
    Input::new(Cursor::new(zipped(&[("content.xml", &format!("<document>{tables}</document>"))])))
}

#[test]
fn cells_read_as_the_sheet_shows_them() {
    let sheet = grid(&[
        "Price watch",
        "",
        "SKU|Name|Link|Price|Seen|Sold",
        "<c s='1'><v>7</v></c>|<c t='s'><v>0</v></c>|$A?a=1&amp;b=2|<c><v>19.899999999999999</v></c>\
         |<c s='2'><v>45292</v></c>|<c t='b'><v>1</v></c>",
        "<c r='C5' t='str'><f>A1</f><v>$A</v></c>|<c r='E5' s='3'><v>45292.5</v></c>",
        "<c r='C6' t='e'><v>#N/A</v></c>",
        "<c r='C7'><f>A1&amp;B1</f></c>",
        "<c r='C8' t='str'><f>IF(A1,B1,\"\")</f><v></v></c>",
    ]);
    let strings = "<sst><si><r><t>Th&#233;</t></r><r><t>i\u{e8}re_x0021_</t></r><rPh><t>x</t></rPh></si></sst>";
    let styles = "<s><numFmt numFmtId='164' formatCode='000'/><numFmt numFmtId='165' formatCode='d.m.yy h:mm'/>\
        <cellXfs><xf/><xf numFmtId='164'/><xf numFmtId='14'/><xf numFmtId='165'/></cellXfs></s>";
    let book = xlsx(
        &[("name='One'", &sheet)],
        &[("xl/sharedStrings.xml", strings), ("xl/styles.xml", styles)],
    );
    assert_eq!(
        read(book).unwrap(),
        [
            "4 A?a=1&b=2 SKU=007 Name=Théière! Price=19.9 Seen=2024-01-01 Sold=TRUE",
            "5 A SKU= Name= Price= Seen=2024-01-01 12:00:00",
            "6 !#N/A",
            "7 !=A1&B1",
        ]
    );
}

#[test]
fn the_sheet_is_the_first_in_sight_with_urls_or_the_chosen_one() {
    let sheets = [
        ("name='Cover'", grid(&["About", "Made by", "$A/maker", "in March"])),
        ("name='Old' state='hidden'", grid(&["$A/old"])),
        ("name='Prices'", grid(&["$A"])),
        ("name='1'", grid(&["$A/one"])),
    ];
    let book = || xlsx(&sheets.each_ref().map(|(name, xml)| (*name, xml.as_str())), &[]);
    assert_eq!(layout(book()), r#"the sheet "Prices", URLs in column 1"#);
    for (sheet, row) in [("old", "1 A/old"), ("3", "1 A"), ("1", "1 A/one")] {
        assert_eq!(read(book().sheet(sheet)).unwrap(), [row]);
    }
    refuses(book().sheet("Costs"), &["`sheet`", "\"Cover\", \"Old\", \"Prices\""]);
    refuses(xlsx(&[("name='One'", &grid(&["x"]))], &[]), &["no sheet", "\"One\""]);
}

#[test]
fn a_label_is_never_fetched_in_place_of_its_link() {
    let sheet = grid(&[
        "Product",
        "Kettle",
        "shop.example",
        "$A",
        "$A/typed-over",
        "<c t='str'><f>HYPERLINK(\"$A/mug\",\"Mug\")</f><v>Mug</v></c>",
        "<c t='str'><f>HYPERLINK(B1&amp;C1,\"www.shop.example\")</f><v>www.shop.example</v></c>",
    ]) + "<hyperlink ref='A2:A5' r:id='h'/>";
    let links = [("xl/worksheets/_rels/0.xml.rels", "<Relationship Id='h' Target='$A'/>")];
    let book = || xlsx(&[("name='One'", &sheet)], &links);
    assert_eq!(
        read(book()).unwrap(),
        [
            "2 A Product=Kettle",
            "3 A Product=shop.example",
            "4 A Product=A",
            "5 !A/typed-over Product=A/typed-over",
            "6 A/mug Product=Mug",
            "7 !www.shop.example Product=www.shop.example",
        ]
    );
    refuses(book(), &["line 5", "links to"]);
    assert!(layout(book()).contains("hyperlinks"));
}

#[test]
fn an_ods_sheet_has_repeats_links_and_comments() {
    let book = ods("<table:table table:name='Empty'/><table:table table:name='Prices'>
        <table-row><table-cell><p>Name</p></table-cell><table-cell number-columns-repeated='2'/>
            <table-cell><p>Link</p></table-cell><table-cell number-columns-repeated='16380'/></table-row>
        <table-row number-rows-repeated='3'><table-cell number-columns-repeated='1024'/></table-row>
        <table-row number-rows-repeated='2'>
            <table-cell><annotation><p>Ask</p></annotation><p>a<s c='2'/>b</p><p>c</p></table-cell>
            <table-cell number-columns-repeated='2' office:value='5'/>
            <table-cell><p><a xlink:href='$A'>$A</a></p></table-cell></table-row>
        <table-row number-rows-repeated='1048570'><table-cell/></table-row></table:table>");
    let cells = "A Name=a  b\nc column 2=5 column 3=5";
    assert_eq!(read(book).unwrap(), [format!("5 {cells}"), format!("6 {cells}")]);
}

#[test]
fn a_workbook_past_a_limit_or_damaged_is_refused() {
    let one = |xml: &str| xlsx(&[("name='One'", xml)], &[]);
    refuses(one(&" ".repeat(17 << 20)), &["200 times"]);
    refuses(one(&"<row><c r='XFD1'><v>1</v></c></row>".repeat(2000)), &["512 MiB"]);
    refuses(one("<row><c r='ZZZZ1'><v>1</v></c></row>"), &["16384 cells"]);
    refuses(one("<row><c t='s'><v>9</v></c></row>"), &["damaged"]);
    let repeated = "<table><table-row number-rows-repeated='4000000000'><table-cell><p>$A</p></table-cell></table-row></table>";
    refuses(ods(repeated), &["512 MiB"]);
    refuses(Input::new(Cursor::new(zipped(&[("urls.csv", "$A")]))), &["zip file", "unpack"]);
    let far = "<row r='1048576'><c r='XFD1048576' t='str'><v>$A</v></c></row>";
    assert_eq!(read(one(far)).unwrap(), ["1048576 A"]);
}
