//! The options that all rows of an input share, and each row's own on top of them.

use std::borrow::Cow;

use sdo_proto::Scrape;

use crate::services::Services;
use crate::target::{self, Options, Profile};
use crate::{Error, Result};

pub(crate) struct Template {
    scrape: Scrape,
    /// Those that differ from the default, as given and plainly spelt.
    given: Options,
    shared: Options,
    profile: Profile,
}

impl Template {
    /// Every service must take the options, since one that could not would be left out unnoticed.
    pub(crate) fn new(mut scrape: Scrape, services: &Services) -> Result<Self> {
        "https://example.com/".clone_into(&mut scrape.url);
        for service in services.providers() {
            service.order(&scrape).map_err(|error| Error::Options(services.redact(error)))?;
        }
        let shared = Profile::shared(&scrape)?;
        Ok(Template {
            given: target::options(&scrape)?,
            profile: Profile::new(&scrape, &shared)?,
            shared,
            scrape,
        })
    }

    /// One row's options. A field in its `config` replaces the shared one.
    pub(crate) fn fill(&self, url: &str, config: Option<&str>) -> sdo_proto::Result<Scrape> {
        let mut scrape = match config {
            None => self.scrape.clone(),
            Some(config) => {
                let invalid = |why: serde_json::Error| sdo_proto::Error::invalid(why.to_string());
                let mut options = self.given.clone();
                options.append(&mut serde_json::from_str(config).map_err(invalid)?);
                Scrape::from_json(&serde_json::to_string(&options).map_err(invalid)?)?
            }
        };
        url.clone_into(&mut scrape.url);
        Ok(scrape)
    }

    /// A row's options, with no regard to its URL, and their profile.
    pub(crate) fn profile(
        &self,
        config: Option<&str>,
    ) -> Result<(Cow<'_, Scrape>, Cow<'_, Profile>)> {
        if config.is_none() {
            return Ok((Cow::Borrowed(&self.scrape), Cow::Borrowed(&self.profile)));
        }
        let scrape = self.fill("", config).map_err(Error::Options)?;
        let profile = Profile::new(&scrape, &self.shared)?;
        Ok((Cow::Owned(scrape), Cow::Owned(profile)))
    }

    /// Equal for two templates that give every row the same key.
    pub(super) fn digest(&self, sandbox: bool) -> [u8; 16] {
        let options =
            self.shared.iter().flat_map(|(name, value)| [name.as_bytes(), value.get().as_bytes()]);
        target::hash(&options.chain([&[u8::from(sandbox)][..]]).collect::<Vec<_>>())
    }
}
