//! Runs the manual's snippets as tests. The programs are in `examples/`.
#![cfg_attr(doctest, doc = include_str!("../../../README.md"))]
#![cfg_attr(doctest, doc = include_str!("../../../docs/direct.md"))]
#![cfg_attr(doctest, doc = include_str!("../../../docs/gofetch.md"))]
#![cfg_attr(doctest, doc = include_str!("../../../docs/jobs.md"))]
#![cfg_attr(doctest, doc = include_str!("../../../docs/scraping.md"))]
#![cfg_attr(doctest, doc = include_str!("../../../docs/verdicts.md"))]
#![cfg_attr(doctest, doc = include_str!("../../../docs/zenrows.md"))]
