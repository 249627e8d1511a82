//! Rows, fields, tables and files out of a store.

use sdo_batch::{Export, Format};
use sdo_extract::{Fields, Limit};
use sdo_mock::{Reply, Sandbox};
use sdo_ureq::Scrape;
use serde_json::{Value, json};

use crate::common::{Shop, records, url, urls};

fn csv(export: &Export) -> String {
    let mut table = Vec::new();
    export.write_csv(&mut table).unwrap();
    String::from_utf8(table).unwrap()
}

/// A CSV row without its last four cells, of which the first is a time.
fn timeless(row: &str) -> &str {
    assert!(row.ends_with(",scrapedo/plain,"), "{row}");
    row.rsplitn(5, ',').last().unwrap()
}

#[test]
fn each_row_is_a_line_with_its_cells_and_fields() {
    let japanese =
        Reply::new(200).body(*b"<meta charset=shift_jis><h1> \x8f\xa4\x95i </h1><a href=/x>");
    let shop = Shop::new(Sandbox::builder().page(url(0), japanese).fault(url(1), Reply::new(400)));
    shop.run(&format!("SKU,url,Note,\n007,{},,\n008,{}\n", url(0), url(1)));
    let export = shop.export().select("title", "h1").unwrap().select("next", "a@href").unwrap();
    let mut text = Vec::new();
    export.select("price", ".price").unwrap().write_json_lines(&mut text).unwrap();
    let lines: Vec<Value> = (text.split_inclusive(|&byte| byte == b'\n'))
        .map(|line| serde_json::from_slice(line).unwrap())
        .collect();
    let done = json!({
        "url": url(0), "state": "done", "status": 200, "cost": 1, "error": null,
        "input": {"SKU": "007", "Note": ""}, "fields": {"title": "商品", "next": "/x", "price": null},
        "fetched_at": records(&shop.export())[0].fetched_at, "final_url": url(0),
        "route": "scrapedo/plain", "options": {},
    });
    assert_eq!((lines.len(), &lines[0]), (2, &done));
    assert_eq!((&lines[1]["state"], &lines[1]["status"]), (&json!("failed"), &json!(400)));
    assert_eq!(lines[1]["fields"], json!({"title": null, "next": null, "price": null}));
}

#[test]
fn each_match_is_a_line_and_a_page_past_a_limit_spoils_no_other() {
    let cards = "<li><a href=/p/1>Kettle</a><i>red</i><i>steel</i><li><a href=/p/2>Mug</a>";
    let fonts: String = (0..3000).map(|n| format!("<p><font size={n}>x</p>")).collect();
    let pages = [cards, &fonts, "<p>None"].into_iter().zip(0..);
    let shop = Shop::new(
        pages.fold(Sandbox::builder(), |it, (page, n)| it.page(url(n), Reply::html(page))),
    );
    shop.run(&urls(0..3));
    let fields = (Fields::new().each("li").and_then(|it| it.select("link", "a@abs:href")))
        .and_then(|it| it.select_all("tags", "i")?.select("price", ".prize"));
    let mut table = Vec::new();
    let gaps = shop.export().fields(fields.unwrap()).write(Format::Csv, &mut table).unwrap();
    let lines = [
        format!(r#"{},done,200,1,,https://shop.example/p/1,"[""red"",""steel""]","#, url(0)),
        format!("{},done,200,1,,https://shop.example/p/2,[],", url(0)),
        format!("{},done,200,1,{},,,", url(1), sdo_extract::Error::Limit(Limit::Reopened)),
        format!("{},done,200,1,,,[],", url(2)),
    ];
    assert_eq!(
        Vec::from_iter(str::from_utf8(&table).unwrap().lines().skip(1).map(timeless)),
        lines
    );
    assert_eq!((gaps.unreadable, Vec::from_iter(gaps.coverage.never_found())), (1, vec!["price"]));
}

#[test]
fn rows_keep_their_order_across_the_cores() {
    let page = |url: &str| Reply::html("<p>".repeat(url.len() % 2 * 500) + "<h1>" + url);
    let shop = Shop::new(Sandbox::builder().pages(move |url| Some(page(url))));
    let order = || (0..300).map(|number| number * 7 % 300);
    shop.run(&urls(order()));
    let rows = records(&shop.export().select("url", "h1").unwrap());
    assert!(rows.iter().map(|row| row.field("url").unwrap().to_owned()).eq(order().map(url)));
}

#[test]
fn selectors_reach_into_a_browsers_report() {
    let shop =
        Shop::new(Sandbox::builder().page(url(0), Reply::html("<h1 class=\"a\">Kettle</h1>")));
    let client = shop.client(|it| it);
    shop.finish(shop.batch(&client).options(Scrape::default().render().return_json()), &urls([0]));
    assert_eq!(
        records(&shop.export().select("title", "h1.a").unwrap())[0].field("title"),
        Some("Kettle")
    );
}

#[test]
fn all_adds_unlisted_pages_but_no_made_up_ones() {
    let shop = Shop::new(Sandbox::builder());
    shop.finish(shop.batch(&shop.client(|it| it)).sandbox(true), &urls([7]));
    assert!(shop.export().is_sandbox());
    shop.run(&urls([0, 1]));
    shop.run(&urls([2, 1]));
    let listed =
        |all| Vec::from_iter(records(&shop.export().all(all)).into_iter().map(|row| row.url));
    assert_eq!((listed(false), listed(true)), ([2, 1].map(url).into(), [2, 1, 0].map(url).into()));
}

#[test]
fn a_table_holds_no_formula_and_no_heading_twice() {
    let shop = Shop::new(
        Sandbox::builder().page(url(0), Reply::html("<h1>=1+1</h1><p>-2+3</p><b>-1.5</b>")),
    );
    shop.run(&format!("url,status,price,=cmd,route\n{},@a,+1,x,66\n", url(0)));
    let mut export = shop.export();
    for (name, css) in [("price", "b"), ("url", "h1"), ("@p", "p")] {
        export = export.select(name, css).unwrap();
    }
    let table = csv(&export);
    let (header, row) = table.trim_end().split_once('\n').unwrap();
    let wanted = "\u{feff}url,state,status,cost,error,input.status,input.price,'=cmd,route,price,\
                  fields.url,'@p,fetched_at,final_url,page.route,options";
    assert_eq!(header, wanted);
    assert_eq!(timeless(row), format!("{},done,200,1,,'@a,+1,x,66,-1.5,'=1+1,'-2+3", url(0)));
    assert!(export.select("", "i").is_err() && shop.export().select("a", "h1[").is_err());
}

#[test]
fn bodies_get_safe_names_of_their_own() {
    let targets = [
        "https://user:secret@a.example/../../x",
        "https://a.example/X",
        "https://a.example/x",
        "https://con/",
        &format!("https://a.example/{}", "é1".repeat(400)),
    ];
    let shop = Shop::new(Sandbox::builder().pages(|url| Some(Reply::html(url))));
    shop.run(&targets.join("\n"));
    let folder = shop.store().with_file_name("new/pages");
    for _ in 0..2 {
        for row in records(&shop.export().pages_to(&folder)) {
            let name = row.file.unwrap();
            let stem = name.strip_suffix(".html").unwrap();
            assert!(stem.chars().all(|c| c.is_ascii_alphanumeric() || c == '-'), "{name}");
            assert!(stem.len() < 100 && !stem.contains("secret"), "{name}");
            assert_eq!(std::fs::read_to_string(folder.join(name)).unwrap(), row.url);
        }
    }
    assert_eq!(std::fs::read_dir(folder).unwrap().count(), targets.len());
}
