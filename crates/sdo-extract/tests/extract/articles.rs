//! Main content and Markdown.

use crate::{page, value};

#[test]
fn an_article_has_its_credits_and_no_clutter() {
    let sentence = "A copper kettle boils fast, and it lasts for years if it is dried. ".repeat(6);
    let page = page(format!(
        r#"<title>Kettles | Shop</title><script type=application/ld+json>{{"@type": "NewsArticle",
        "headline": "On kettles", "datePublished": "2026-01-31", "author": [{{"name": "A"}}, "B"]}}</script>
        <nav><a href=/>Home</a></nav><article><p>{sentence}</p>
        <figure><img data-src=k.jpg alt=K><figcaption>Photo: Agency</figcaption></figure>
        <p><a href=/x>Ten toasters that you must see this winter</a></p>
        <p>{sentence}See <a href=care>care</a>.</p></article><footer>Imprint</footer>"#
    ));
    let article = page.article().unwrap().unwrap();
    assert_eq!(article.text(), format!("{}\n\n{sentence}See care.", sentence.trim()));
    for link in
        ["[care](https://shop.example/aisle/care)", "![K](https://shop.example/aisle/k.jpg)"]
    {
        assert!(article.markdown().contains(link), "{}", article.markdown());
    }
    let credits = [article.title, article.author, article.date].map(Option::unwrap);
    assert_eq!(credits, ["On kettles", "A, B", "2026-01-31"]);
}

#[test]
fn markdown_is_the_whole_page_without_code() {
    let html = "<title>T</title><h1>A</h1><script>b()</script><ul><li><a href=/c>C</a><li><b>D</b>";
    let markdown = "# A\n\n- [C](https://shop.example/c)\n- **D**";
    assert_eq!(value(&page(html), "@markdown").unwrap(), markdown);
    assert_eq!(value(&page(markdown), "@markdown").unwrap(), markdown);
    assert_eq!(value(&page("<script>a()</script>"), "@article.text"), None);
}

#[test]
fn markdown_keeps_blocks_and_cells_apart() {
    for html in [
        "<dl><dt>Pack of 2</dt><dd>5 litres</dd></dl>",
        "<table><tr><td>Pack of 2<td>5 litres<tr><td colspan=2>Note</table>",
        "<a href=/x><div>Pack of 2</div><div>5 litres</div></a>",
        "<header>Pack of 2</header>5 litres",
    ] {
        let markdown = value(&page(html), "@markdown").unwrap();
        assert!(markdown.contains("5 litres") && !markdown.contains("25"), "{markdown}");
    }
}

#[test]
fn a_markdown_link_can_be_fetched_as_it_is_written() {
    let markdown = value(&page("<a href='/?a=1&amp;b=2' title>More</a>"), "@markdown");
    assert_eq!(markdown.unwrap(), "[More](https://shop.example/?a=1&b=2)");
}
