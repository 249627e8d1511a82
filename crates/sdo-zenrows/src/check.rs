//! The rules between the options.

use sdo_proto::internal::{at_most_one, in_range, need};
use sdo_proto::{Error, Result};

use crate::scrape::Scrape;
use crate::words::{ResponseType, ScreenshotFormat};

impl Scrape {
    pub(crate) fn check(&self) -> Result<()> {
        let mode = ("mode", self.mode.is_some());
        at_most_one(&[mode, ("js_render", self.js_render)])?;
        at_most_one(&[mode, ("premium_proxy", self.premium_proxy)])?;
        self.check_ranges()?;
        need(
            &[("proxy_country", !self.proxy_country.is_empty())],
            ("premium_proxy", self.premium_proxy || mode.1),
        )?;
        need(
            &[
                ("js_instructions", !self.js_instructions.is_empty()),
                ("wait", self.wait.as_millis() > 0),
                ("wait_for", !self.wait_for.is_empty()),
                ("block_resources", !self.block_resources.is_empty()),
                ("screenshot", self.screenshot),
                ("json_response", self.json_response),
            ],
            ("js_render", self.js_render || mode.1),
        )?;
        at_most_one(&[
            ("response_type", self.response_type.is_some()),
            ("outputs", !self.outputs.is_empty()),
        ])?;
        if self.response_type == Some(ResponseType::Pdf) && !self.js_render {
            return Err(Error::invalid("the `response_type` pdf needs `js_render`"));
        }
        let quality = ("screenshot_quality", self.screenshot_quality.is_some());
        need(
            &[
                ("screenshot_fullpage", self.screenshot_fullpage),
                ("screenshot_selector", !self.screenshot_selector.is_empty()),
                ("screenshot_format", self.screenshot_format.is_some()),
                quality,
            ],
            ("screenshot", self.screenshot),
        )?;
        if quality.1 && self.screenshot_format != Some(ScreenshotFormat::Jpeg) {
            return Err(Error::invalid("`screenshot_quality` needs the `screenshot_format` jpeg"));
        }
        let is_ours =
            |key: &&String| ["apikey", "url"].iter().any(|ours| key.eq_ignore_ascii_case(ours));
        match self.custom_params.keys().find(is_ours) {
            Some(key) => Err(Error::invalid(format!("`custom_params` may not set {key}"))),
            None => Ok(()),
        }
    }

    fn check_ranges(&self) -> Result<()> {
        in_range("wait", self.wait, 1, 30_000)?;
        let numbers = [
            ("session_id", Some(self.session_id), 0..=99_999),
            ("screenshot_quality", self.screenshot_quality, 1..=100),
        ];
        for (name, number, range) in numbers {
            if let Some(number) = number.filter(|number| !range.contains(number)) {
                let (least, most) = range.into_inner();
                let text = format!("`{name}` must be from {least} to {most}, not {number}");
                return Err(Error::invalid(text));
            }
        }
        Ok(())
    }
}
