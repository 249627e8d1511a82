//! Files as people, Windows and spreadsheets write them.

use sdo_batch::{Input, Result, Row};

pub(crate) const A: &str = "https://shop.example/café/1";
const B: &str = "https://shop.example/x?ids=1,2;3";

/// Each row as `line url name=cell ...`, with the URLs shortened to their names. A row with a fault
/// has `!` before its URL.
pub(crate) fn read(input: Input<impl std::io::Read>) -> Result<Vec<String>> {
    let (mut rows, mut shown) = (input.rows()?, Vec::new());
    while let Some(row) = rows.next().transpose()? {
        let cells =
            rows.columns().iter().zip(&row.cells).map(|(name, cell)| format!(" {name}={cell}"));
        let mark = if row.fault.is_some() { "!" } else { "" };
        let cells: String = cells.chain(row.config.map(|config| format!(" {config}"))).collect();
        let text = format!("{} {mark}{}{cells}", row.line, row.url);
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

/// `text` under a name with this extension.
fn saved(extension: &str, text: &str) -> Input<std::fs::File> {
    let saved = tempfile::Builder::new().suffix(extension).tempfile().unwrap();
    std::fs::write(saved.path(), text.replace("$A", A).replace("$B", B)).unwrap();
    Input::open(saved.path()).unwrap()
}

pub(crate) fn layout(input: Input<impl std::io::Read>) -> String {
    input.rows().unwrap().layout().to_string()
}

/// The first error, or the first fault of a row, has each of `words`.
#[track_caller]
pub(crate) fn refuses(input: Input<impl std::io::Read>, words: &[&str]) {
    let fault = |row: Result<Row>| match row {
        Ok(row) => row.fault.map(|fault| format!("line {}: {fault}", row.line)),
        Err(error) => Some(error.to_string()),
    };
    let error =
        input.rows().map_or_else(|error| Some(error.to_string()), |mut it| it.find_map(fault));
    let error = error.expect("a refusal");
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
    for (extension, first) in [(".CSV", "1 A column 2=007"), (".txt", "1 A,007")] {
        assert_eq!(read(saved(extension, text)).unwrap()[0], first);
    }
}

#[test]
fn titles_and_a_sep_line_are_passed_over() {
    reads("Price watch,\n,\nSKU,Product page\n007, $A \n", &["4 A SKU=007"]);
    reads("Price watch\nExported,2024-01-01\nSKU,Where\n007,$A\n", &["4 A SKU=007"]);
    reads("https://shop.example/report\nSKU,Link\n1,$A\n2,$A\n", &["3 A SKU=1", "4 A SKU=2"]);
    reads("\u{feff}sep=;\r\nName, long;URL\r\na, b;$A\r\n", &["3 A Name, long=a, b"]);
}

#[test]
fn a_first_row_with_a_bad_url_is_a_row_and_not_a_header() {
    reads("htps://shop.example/1\n$A\n", &["1 !htps://shop.example/1", "2 A"]);
    reads("url\nno such\n$A\n", &["2 !no such", "3 A"]);
    reads("SKU,Where\nA6,none\nA7,$A\n", &["2 !none SKU=A6", "3 A SKU=A7"]);
    reads("SKU,Where\n006,\n007,$A\n", &["2 ! SKU=006", "3 A SKU=007"]);
    reads("006,n/a\n007,$A\n", &["1 !n/a column 1=006", "2 A column 1=007"]);
    reads("Kettle,#N/A\nMug,$A\n", &["1 !#N/A column 1=Kettle", "2 A column 1=Mug"]);
    reads("Kettle,\nMug,$A\n", &["1 ! column 1=Kettle", "2 A column 1=Mug"]);
    reads("Kettle $A\nMug $A\n$A\n$A\n", &["1 !Kettle A", "2 !Mug A", "3 A", "4 A"]);
    reads("TBD\nn/a\n$A\n", &["2 !n/a", "3 A"]);
    refuses(file("Kettle,TBD,9.99\nMug,$A,4.50\n"), &["line 1", "TBD"]);
}

#[test]
fn a_first_row_that_could_be_a_header_is_one_and_is_quoted() {
    reads("Product,Source,2023,2024\nx,$A,1,2\n", &["2 A Product=x 2023=1 2024=2"]);
    reads("Product,Source,31.12.2023\nx,$A,1\n", &["2 A Product=x 31.12.2023=1"]);
    reads(",0\n0,$A\n", &["2 A column 1=0"]);
    reads("0,1\nx,$A\n", &["2 A 0=x"]);
    reads("0\n$A\n", &["2 A"]);
    reads("#,Link\n1,$A\n", &["2 A #=1"]);
    reads("product.link\n$A\n", &["2 A"]);
    reads("SKU,Link\n1,$A\nSKU,Link\n2,$A\n", &["2 A SKU=1", "4 A SKU=2"]);
    assert_eq!(
        layout(file("Sale\nKettle,TBD\nMug,$A\n")),
        r#"a table split at ',', URLs in column 2 under the header "Kettle, TBD" (line 2), the title "Sale" passed over"#
    );
}

#[test]
fn a_list_has_comments_and_any_indentation() {
    reads(
        "# name, url\n$A # kettle, \"steel\n\t$A#top\n  # sale; all\n\t\t$B\n",
        &["2 A", "3 A#top", "5 B"],
    );
    reads("$A\t# one\n$A\t# two\n", &["1 A", "2 A"]);
    reads("$A # one, two\n$A # three, four\n", &["1 A", "2 A"]);
    reads("```text\n$A\n```\n", &["2 A"]);
    reads("$A\n\t$A\n", &["1 A", "2 A"]);
    reads("\t$A\n\t$A\n", &["1 A", "2 A"]);
    reads("$A\n#$A\n#$A\n", &["1 A"]);
    reads("url\n$A\n#N/A\n#REF!\n", &["2 A", "3 !#N/A", "4 !#REF!"]);
    reads("Item #5,$A\nItem #6,$A\n", &["1 A column 1=Item #5", "2 A column 1=Item #6"]);
}

#[test]
fn spaces_and_backslashes_are_mended_and_the_rest_is_kept() {
    for (written, url) in [
        ("https://a.example/price list.pdf?q=a b", "https://a.example/price%20list.pdf?q=a%20b"),
        (r"https:\\a.example\x\y?dir=c:\z", "https://a.example/x/y?dir=c:%5Cz"),
        ("https://a.example/a\u{a0}b", "https://a.example/a%C2%A0b"),
        ("HTTPS://A.example:443/./é/50%-off?", "HTTPS://A.example:443/./é/50%-off?"),
        ("https://a.example/2020/https://b.example", "https://a.example/2020/https://b.example"),
        ("https://a.example/?to=http://b.example", "https://a.example/?to=http://b.example"),
    ] {
        reads(&format!("{written}\n"), &[&format!("1 {url}")]);
        reads(&serde_json::json!({ "url": written }).to_string(), &[&format!("1 {url}")]);
    }
    for between in [" ", ", ", ";", "", "\n", " or "] {
        refuses(file(&format!("n,url\n1,\"$A{between}$A\"\n")), &["line 2", "two URLs"]);
    }
    refuses(file("$A www.shop.example\n"), &["two URLs"]);
    refuses(file("$A\u{1}b\n"), &["control character"]);
    refuses(file("https://shop.example (closed)\n"), &["host"]);
    refuses(file("https://shop.example:0/\n"), &["port"]);
}

#[test]
fn bare_domains_get_a_scheme_and_compete_only_under_a_heading() {
    let domains = "Domain name,Agency\nSHOP.EXAMPLE,x\nwww.town.example/a b,y\n";
    reads(
        domains,
        &["2 https://SHOP.EXAMPLE Agency=x", "3 https://www.town.example/a%20b Agency=y"],
    );
    assert!(layout(file(domains)).contains("https:// added"));
    reads("a.example\nb.site\n", &["1 https://a.example", "2 https://b.site"]);
    reads(
        "1,a.example\n2,b.example\n",
        &["1 https://a.example column 1=1", "2 https://b.example column 1=2"],
    );
    reads("Owner,Website\nJ.Smith,a.example\n", &["2 https://a.example Owner=J.Smith"]);
    reads(
        "www.a.example\n$A\n$A\nJ.Smith\n",
        &["1 https://www.a.example", "2 A", "3 A", "4 !J.Smith"],
    );
    reads("url\nindex.html\nme@a.example\n", &["2 !index.html", "3 !me@a.example"]);
    reads("Store,Product\nshop.example,$A\n", &["2 A Store=shop.example"]);
    refuses(file("Product link,Image\nshop.example,$A.png\n"), &["`url_column`"]);
    refuses(file("Website,Logo\nshop.example,$A\n"), &["`url_column`"]);
}

#[test]
fn images_are_not_fetched_because_the_links_are_faulty() {
    for (heading, links) in [
        ("Product", ["$A", "TBD", "n/a"]),
        ("Product", ["/p/1", "/p/2", "/p/3"]),
        ("Product link", ["TBD", "", "soon"]),
        ("Product page", ["$A b", "www.shop.example", "htp://shop.example"]),
    ] {
        for image in ["Image", "Image URL"] {
            let rows = links.map(|link| format!("x,{link},$A.jpg\n")).concat();
            refuses(
                file(&format!("Name,{heading},{image}\n{rows}")),
                &[heading, image, "`url_column`"],
            );
        }
    }
    reads("Link,Note\n$A,$A\n$A,\n$A,\n", &["2 A Note=A", "3 A", "4 A"]);
}

#[test]
fn a_note_after_a_url_is_never_fetched_with_it() {
    let plain = "$A\n".repeat(600);
    for note in [",checked", ";checked", "?a=1,checked", ", checked", ",was checked", ",5"] {
        refuses(saved(".csv", &format!("url\n$A\n$A{note}\n$A\n")), &["line 3", "`separator`"]);
        refuses(saved(".csv", &format!("{plain}$A{note}\n")), &["line 601", "`separator`"]);
    }
    refuses(file("url\n$A\n$A,checked\n"), &["line 3", "`separator`"]);
    refuses(saved(".txt", "$A\n$A, checked\n$A\n"), &["line 2", "`separator`"]);
    let whole = ["$B", "$A/Paris,_Texas", "$A/@51.2,-0.7,15z", "$A/kettle,steel.html"];
    for url in whole {
        let rows = read(saved(".csv", &format!("url\n$A\n{url}\n"))).unwrap();
        assert_eq!(rows[1], format!("3 {}", url.replace('$', "")));
    }
}

#[test]
fn a_url_is_not_cut_to_fill_a_short_row() {
    for url in ["$A?ids=1,2", "$A/@51.2,-0.7,15z", "$A,_Texas", "$A?c=red,blue", "$A,b,c.html"] {
        refuses(file(&format!("url,a,b\n$A\n{url}\n")), &["line 3", "cut short"]);
        assert_eq!(
            read(file(&format!("url,a,b\n$A\n\"{url}\",1\n"))).unwrap()[1],
            format!("3 {} a=1", &url[1..])
        );
    }
    reads("url,a,b\n$A\n$A?id=1,Kettle,2\n", &["2 A", "3 A?id=1 a=Kettle b=2"]);
    reads("url,qty\n$A?id=1,2\n$A?id=2,3\n", &["2 A?id=1 qty=2", "3 A?id=2 qty=3"]);
    refuses(file("name,image,url\nx,$A.png,$A\nBig, red,$A.png,$A\n"), &["line 3", "more cells"]);
}

#[test]
fn json_lines_take_every_spelling_and_the_users_cells() {
    let lines = r#"{"url": " $A ", "super": true, "geoCode": "us", "render": null}
        {"URL": "$A", "--wait-until": "load", "returnJSON": "true", "sessionId": 7, "js_render": true}

        {"url": "$A", "input": {"sku": "007", "price": 1.50, "gone": null}}
        {"input": {"tags": ["a"], "sku": "008"}}
        {"url": "$A""#;
    reads(
        lines,
        &[
            r#"1 A {"geo_code":"us","super_proxy":true}"#,
            r#"2 A {"render":true,"return_json":true,"session_id":"7","wait_until":"load"}"#,
            "4 A sku=007 price=1.50",
            r#"5 ! sku=008 price= gone= tags=["a"]"#,
            "6 !",
        ],
    );
    refuses(file(r#"{"url": "$A", "rendr": true}"#), &["line 1", "\"rendr\"", "mean \"render\""]);
    refuses(file(r#"{"link": "$A"}"#), &["mean \"url\""]);
    refuses(file(r#"{"url": "$A", "sku": 7}"#), &["\"sku\"", "under \"input\""]);
    refuses(file(r#"{"url": "$A", "super": true, "super_proxy": false}"#), &["second time"]);
    refuses(file("{\n\"url\": \"$A\"\n}\n"), &["one object on each line"]);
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
    reads("url,a,b\n$A\n$A,1\n$A, 1,2,3\n", &["2 A", "3 A a=1", "4 A a=1 b=2 column 4=3"]);
    reads(",url,x,x\n0,$A,1,2\n", &["2 A column 1=0 x=1 x (4)=2"]);
}

#[test]
fn a_stray_quote_or_separator_cannot_swallow_a_row_or_cut_a_url() {
    let rows = "name,url\nfine,$A\n\"5 nails,$A\nplain,$A\n";
    for rest in ["", "\"quoted\",$A\n", "\"6 nails,$A\n"] {
        refuses(file(&format!("{rows}{rest}")), &["line 3", "quote"]);
    }
    refuses(file("$A,\"5\n$A,6\n"), &["line 1", "`separator`"]);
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
    refuses(file("$A").sheet("1"), &["`sheet`"]);
    refuses(file("[\n{\"url\": \"$A\"}\n]"), &["JSON array"]);
    refuses(Input::new(std::io::repeat(b'x')), &["line 1", "4 MiB"]);
    refuses(file(&format!("url,a\n$A,1\n$A{}", ",".repeat(20_000))), &["line 3", "cells"]);
}

#[test]
fn what_would_pay_for_the_wrong_url_or_lose_a_row_is_refused() {
    for (text, cause) in [
        ("URL,Name\nhttps://a.example/kettle-1,5-liter,Kettle\n$A,Toaster", "cut short"),
        ("Company,Domain\nAcme,no website\nBeta,$A", "line 2"),
        ("Name,Link\nKettle,tbd,ask Bob\nToaster,$A,on sale", "line 2"),
        ("Name,Source\n\nKettle,tbd\nToaster,$A", "line 3"),
        ("$A   SKU-1\n$B", "a note"),
        ("$B\n$A (sold out)", "a note"),
        ("Product,Image\nwww.a.example/p/1,https://cdn.example/1.jpg", "several columns"),
        ("Product,Image\nproducts/kettle,https://cdn.example/1.jpg", "several columns"),
    ] {
        refuses(file(text), &[cause]);
    }
    refuses(saved(".csv", "$A,Home/Kitchen\n$A,Home/Garden"), &["another cell"]);
}
