//! Reading a batch's input.

use sdo_batch::Row;

use crate::Input;

const CELLS: &[&str] = &[
    "Kettle", "007", "9.99", " ", ",", ";", "\t", "|", "\"", "\n", "é", "=1+1", "a/b", "url", "{",
];

const SCRAPS: &[&str] = &[
    "\n",
    "\n",
    "\n",
    "\r\n",
    "\r",
    ",",
    ",",
    ";",
    "\t",
    "|",
    "\"",
    "\"\"",
    " ",
    "url",
    "Link",
    "SKU",
    "Price watch",
    "007",
    "a.example/x",
    "?a=1",
    "\\",
    "sep=;",
    "{\"url\":",
    "}",
    "\u{feff}",
    "\u{200b}",
];

/// No row is lost without a word: a sound table gives back exactly its rows, and in any other
/// text each URL is in a row, or is covered by an error or by what the layout says was passed over.
/// A row with no fault can be sent.
pub fn batch_input(input: &mut Input<'_>) {
    if input.one_in(2) { sound_table(input) } else { any_text(input) }
}

fn sound_table(input: &mut Input<'_>) {
    let separator = input.pick(&[",", ";", "\t", "|"]);
    let (width, ending) = (input.number(1..=4), input.pick(&["\n", "\r\n", "\r"]));
    let column = input.number(0..=width - 1);
    let mut header: Vec<_> = ["SKU", "Name", "Note", "Price"][..width].to_vec();
    header[column] = input.pick(&["url", "URL"]);
    let mut text =
        input.pick(&["", "Price watch\n", "\n\n"]).to_owned() + &header.join(separator) + "\n";
    let mut expected = Vec::new();
    // Many rows go past the lines that decide the layout, and past the reader's first chunk.
    let mut repeats = if input.one_in(64) { 700 } else { 1 };
    let mut line = text.matches('\n').count() as u64 + 1;
    for _ in 0..input.number(1..=5) {
        let mut cells: Vec<_> =
            (0..width).map(|_| input.several(3, |input| input.pick(CELLS)).concat()).collect();
        cells[column] = url(expected.len()) + input.pick(&["", "?a=1,2", ";b|c", "/é"]);
        let quote_all = input.one_in(4);
        let quoted = cells.iter().map(|cell| {
            match quote_all || cell.contains([',', ';', '\t', '|', '"', '\n']) {
                true => format!("\"{}\"", cell.replace('"', "\"\"")),
                false => cell.clone(),
            }
        });
        let written =
            quoted.collect::<Vec<_>>().join(separator) + input.pick(&["\n", "\n", "\n \n"]);
        let url = cells.remove(column);
        let mut cells: Vec<_> = cells.iter().map(|cell| cell.trim().to_owned()).collect();
        while cells.pop_if(|cell| cell.is_empty()).is_some() {}
        for _ in 0..std::mem::replace(&mut repeats, 1) {
            expected.push((line, url.clone(), cells.clone()));
            text += &written;
            line += written.matches('\n').count() as u64;
        }
    }
    if input.one_in(2) {
        text.pop();
    }
    let bytes = encoded(input, &text.replace('\n', ending));
    let rows = sdo_batch::Input::new(bytes.as_slice()).rows().expect(&text);
    let layout = rows.layout().to_string();
    let read: Vec<_> =
        rows.map(|row| row.expect(&text)).map(|row| (row.line, row.url, row.cells)).collect();
    assert!(read == expected, "{text:?}, as {layout}, gave {read:?}");
    input.reach(if read.len() > 500 { "long table" } else { "table" });
}

fn any_text(input: &mut Input<'_>) {
    let (mut text, mut urls) = (String::new(), Vec::new());
    for _ in 0..input.number(0..=8) {
        text += &input.text(4, SCRAPS).replace("example/p", "").replace('#', "");
        let line = text.replace("\r\n", "\n").matches(['\n', '\r']).count() as u64 + 1;
        urls.push((line, url(urls.len())));
        text += &url(urls.len() - 1);
        text += input.pick(&["\n", "\n", ""]);
    }
    let bytes = encoded(input, &text);
    let mut reader = sdo_batch::Input::new(bytes.as_slice());
    match input.number(0..=7) {
        6 => reader = reader.separator(input.pick(&[None, Some(','), Some(' '), Some('\t')])),
        7 => reader = reader.url_column(input.pick(&["1", "2", "Link", "url"])),
        _ => {}
    }
    let Ok(mut rows) = reader.rows() else { return input.reach("refused") };
    let Ok(read) = rows.by_ref().collect::<Result<Vec<Row>, _>>() else {
        return input.reach("bad row");
    };
    assert!(read.is_sorted_by(|a, b| a.line < b.line), "{text:?} gave {read:?}");
    for row in read.iter().filter(|row| row.fault.is_none()) {
        let order = sdo_proto::Scrape::new(&row.url).order();
        assert!(order.is_ok(), "{row:?} of {text:?} has no fault, and cannot be sent");
    }
    let layout = rows.layout().to_string();
    let lines = text.replace("\r\n", "\n");
    let lines: Vec<_> = lines.split(['\n', '\r']).collect();
    for (line, url) in urls {
        let start = lines[line as usize - 1].trim_start_matches(|c: char| !c.is_ascii_graphic());
        if layout.contains("JSON") && start.starts_with("//") {
            continue;
        }
        let Some(row) = read.iter().rfind(|row| row.line <= line) else {
            let is_told = layout.contains("passed over") || layout.contains(" under ");
            assert!(is_told, "{url} is above the first row of {text:?}, read as {layout}");
            continue;
        };
        let mut cells = row.cells.iter().chain([&row.url]).chain(&row.config);
        let is_kept =
            cells.any(|cell| cell.contains(&url)) || row.line == line && row.fault.is_some();
        assert!(is_kept, "{url} of {text:?} is not in {read:?}");
        input.reach("found");
    }
}

fn url(number: usize) -> String {
    format!("https://a.example/p{number}p")
}

fn encoded(input: &mut Input<'_>, text: &str) -> Vec<u8> {
    let marked = format!("\u{feff}{text}");
    match input.number(0..=5) {
        3 => marked.into_bytes(),
        4 => marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        5 => marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        _ => text.into(),
    }
}
