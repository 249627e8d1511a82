//! Files as people, Windows and spreadsheets write them.

use sdo_batch::{Input, Result};

const A: &str = "https://shop.example/café/1";
const B: &str = "https://shop.example/x?ids=1,2;3";

/// Each row as `line url name=cell ...`, with the URLs shortened to their names.
fn read(input: Input<impl std::io::Read>) -> Result<Vec<String>> {
    let (mut rows, mut shown) = (input.rows()?, Vec::new());
    while let Some(row) = rows.next().transpose()? {
        let cells =
            rows.columns().iter().zip(&row.cells).map(|(name, cell)| format!(" {name}={cell}"));
        let text = format!("{} {}{}", row.line, row.url, cells.collect::<String>());
        shown.push(text.replace(A, "A").replace(B, "B"));
    }
    Ok(shown)
}

fn file(text: &str) -> Input<std::io::Cursor<String>> {
    Input::new(std::io::Cursor::new(text.replace("$A", A).replace("$B", B)))
}

#[track_caller]
fn reads(text: &str, rows: &[&str]) {
    assert_eq!(read(file(text)).unwrap(), rows, "{text:?}");
}

#[track_caller]
fn refuses(input: Input<impl std::io::Read>, words: &[&str]) {
    let error = read(input).unwrap_err().to_string();
    assert!(words.iter().all(|word| error.contains(word)), "{error}");
}

#[test]
fn any_separator_and_line_end() {
    for separator in [",", ";", "\t", "|"] {
        for end in ["\n", "\r\n", "\r"] {
            let text =
                "SKU~Link\n007~$A\n~\n\n008~\"$B\"".replace('~', separator).replace('\n', end);
            reads(&text, &["2 A SKU=007", "5 B SKU=008"]);
        }
    }
}

#[test]
fn a_list_keeps_the_commas_and_semicolons_of_its_urls() {
    reads("$A\n\n $B \n$A", &["1 A", "3 B", "4 A"]);
    reads("$B\n", &["1 B"]);
    reads("$A,\n$A,\n$A", &["1 A", "2 A", "3 A"]);
    reads("url\n$B\n$B\n", &["2 B", "3 B"]);
    reads("Kettles, March\n$A\n$A\n$B\n", &["2 A", "3 A", "4 B"]);
    reads("Kettles, March\nurl\n$B\n", &["3 B"]);
    reads("\"$A\"\n\"$B\"\n", &["1 A", "2 B"]);
    reads("$A\n\u{feff}$B\u{a0}\n\x1a", &["1 A", "2 B"]);
}

#[test]
fn a_line_that_may_be_a_url_or_a_row_goes_by_the_files_name_or_is_asked_about() {
    let text = "$A,007\n$A,008\n";
    refuses(file(text), &["line 1", "`separator`"]);
    refuses(file("$A,007,x\n$A,008\n"), &["line 1", "`separator`"]);
    assert_eq!(read(file(text).separator(None)).unwrap(), ["1 A,007", "2 A,008"]);
    assert_eq!(read(file(text).url_column("1")).unwrap()[0], "1 A column 2=007");
    let folder = tempfile::tempdir().unwrap();
    for (name, first) in [("a.CSV", "1 A column 2=007"), ("a.txt", "1 A,007")] {
        std::fs::write(folder.path().join(name), text.replace("$A", A)).unwrap();
        assert_eq!(read(Input::open(folder.path().join(name)).unwrap()).unwrap()[0], first);
    }
}

#[test]
fn titles_and_a_sep_line_are_passed_over() {
    reads("Price watch,\n,\nSKU,Product page\n007, $A \n", &["4 A SKU=007"]);
    reads("Price watch\nExported,2024-01-01\nSKU,Where\n007,$A\n", &["4 A SKU=007"]);
    reads("https://shop.example/report\nSKU,Link\n1,$A\n2,$A\n", &["3 A SKU=1", "4 A SKU=2"]);
    reads("Price watch\n007,$A\n", &["2 A column 1=007"]);
    reads("\u{feff}sep=;\r\nName, long;URL\r\na, b;$A\r\n", &["3 A Name, long=a, b"]);
}

#[test]
fn a_first_row_with_a_bad_url_is_a_row_and_not_a_header() {
    reads("shop.example/1\n$A\n", &["1 shop.example/1", "2 A"]);
    reads("url\nno such\n$A\n", &["2 no such", "3 A"]);
    reads("SKU,Where\nA6,none\nA7,$A\n", &["2 none SKU=A6", "3 A SKU=A7"]);
    reads("SKU,Where\n006,\n007,$A\n", &["2  SKU=006", "3 A SKU=007"]);
    reads("006,n/a\n007,$A\n", &["1 n/a column 1=006", "2 A column 1=007"]);
    reads("SKU;Where\n006;www.shop.example\n", &["2 www.shop.example SKU=006"]);
}

#[test]
fn cells_stay_as_written() {
    reads("SKU;Preis;Link\n007;1,50;$A\n", &["2 A SKU=007 Preis=1,50"]);
    reads(
        "url,note\r\n$A,\"two\r\n\"\"lines\"\"\"\r\n$A,x\r\n",
        &["2 A note=two\n\"lines\"", "4 A note=x"],
    );
    reads("name , url\n \"a, b\" , \"$B\" \n", &["2 B name=a, b"]);
    reads(
        "name,url\n\"5\" nails,$A\n6\" nails,$A\n",
        &["2 A name=\"5\" nails", "3 A name=6\" nails"],
    );
}

#[test]
fn ragged_rows_and_odd_headers_lose_no_cell() {
    reads("url,a,b\n$A\n$A,1\n$A,1,2,3\n", &["2 A", "3 A a=1", "4 A a=1 b=2 column 4=3"]);
    reads(",url,x,x\n0,$A,1,2\n", &["2 A column 1=0 x=1 x (4)=2"]);
}

#[test]
fn a_stray_quote_or_separator_cannot_swallow_a_row_or_cut_a_url() {
    let rows = "name,url\nfine,$A\n\"5 nails,$A\nplain,$A\n";
    for rest in ["", "\"quoted\",$A\n", "\"6 nails,$A\n"] {
        refuses(file(&format!("{rows}{rest}")), &["line 3", "quote"]);
    }
    refuses(file("$A,\"5\n$A,6\n"), &["line 1", "quote"]);
    refuses(file("SKU,url\n007,$A\n008,$B\n"), &["line 3", "cut short"]);
    refuses(file("url,SKU\n$A,007\n$B,008\n"), &["line 3", "cut short"]);
}

#[test]
fn the_url_column_is_the_only_one_the_one_headed_url_or_the_chosen_one() {
    reads("image,Url\n$A.png,$A\n", &["2 A image=A.png"]);
    let two = "page,image\n$A,$A.png\n";
    refuses(file(two), &["\"page\", \"image\"", "`url_column`"]);
    refuses(file("$A,$A.png\n"), &["1, 2", "`url_column`"]);
    refuses(file(two).url_column("link"), &["\"link\"", "\"page\", \"image\""]);
    refuses(file(two).url_column("3"), &["`url_column`"]);
    for column in ["Image", "2"] {
        assert_eq!(read(file(two).url_column(column)).unwrap(), ["2 A.png page=A"]);
    }
}

#[test]
fn encodings_come_from_a_bom_or_the_user() {
    let text = format!("\u{feff}SKU\tUrl\r\n007\t{A}\r\n");
    for bytes in [u16::to_le_bytes, u16::to_be_bytes] {
        let utf16: Vec<_> = text.encode_utf16().flat_map(bytes).collect();
        assert_eq!(read(Input::new(&utf16[..])).unwrap(), ["2 A SKU=007"]);
        refuses(Input::new(&utf16[2..]), &["line 1", "`encoding`"]);
    }
    let ansi = b"url\r\nhttps://shop.example/caf\xe9/1\r\n".as_slice();
    refuses(Input::new(ansi), &["line 2", "UTF-8", "`encoding`"]);
    refuses(Input::new(ansi).encoding("klingon"), &["`encoding`"]);
    assert_eq!(read(Input::new(ansi).encoding("windows-1252")).unwrap(), ["2 A"]);
}

#[test]
fn lines_are_counted_across_reads_whatever_falls_on_the_border() {
    for shift in 0..32 {
        let text = " ".repeat(shift) + &format!("{A}\r\n").repeat(2500);
        let rows = read(file(&text)).unwrap();
        assert!(rows.iter().eq(&Vec::from_iter((1..=2500).map(|line| format!("{line} A")))));
    }
}

#[test]
fn other_kinds_of_file_are_named() {
    refuses(Input::new(b"PK\x03\x04\x14\0".as_slice()), &[".xlsx", "CSV"]);
    refuses(file("[\n{\"url\": \"$A\"}\n]"), &["JSON array"]);
    refuses(Input::new(std::io::repeat(b'x')), &["line 1", "4 MiB"]);
    refuses(file(&format!("url,a\n$A,1\n$A{}", ",".repeat(20_000))), &["line 3", "cells"]);
}
