//! The flags that say how a file of URLs is read.

use std::io::Read;

use sdo_batch::Input;

const INPUT: &str = "Input";

#[derive(Debug, clap::Args)]
pub(crate) struct InputFlags {
    /// The column with the URLs, by its heading or its number from 1
    #[arg(long, value_name = "COLUMN", help_heading = INPUT)]
    url_column: Option<String>,
    /// The input's encoding, such as windows-1252 [default: UTF-8, or as a BOM says]
    #[arg(long, value_name = "NAME", help_heading = INPUT)]
    encoding: Option<String>,
    /// The character between cells, tab, or none for one URL on each line [default: found]
    #[arg(long, value_name = "CHAR", value_parser = separator, help_heading = INPUT)]
    separator: Option<Separator>,
    /// A workbook's sheet, by its name or its number from 1 [default: the first with URLs]
    #[arg(long, value_name = "SHEET", help_heading = INPUT)]
    sheet: Option<String>,
}

#[derive(Debug, Clone, Copy)]
struct Separator(Option<char>);

impl InputFlags {
    pub(crate) fn described<R: Read>(&self, mut input: Input<R>) -> Input<R> {
        if let Some(column) = &self.url_column {
            input = input.url_column(column);
        }
        if let Some(encoding) = &self.encoding {
            input = input.encoding(encoding);
        }
        if let Some(Separator(separator)) = self.separator {
            input = input.separator(separator);
        }
        if let Some(sheet) = &self.sheet {
            input = input.sheet(sheet);
        }
        input
    }
}

fn separator(text: &str) -> Result<Separator, &'static str> {
    match text {
        "none" => Ok(Separator(None)),
        "tab" | "\\t" => Ok(Separator(Some('\t'))),
        _ => text
            .parse()
            .map(|it| Separator(Some(it)))
            .map_err(|_| "write one character, tab or none"),
    }
}
