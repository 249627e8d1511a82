//! The plan's limits, from `/info`.

use http::{HeaderMap, Method};
use serde::{Deserialize, Serialize};

use super::api::Api;
use super::classify::Rules;
use crate::machine::call::Call;
use crate::page::json;
use crate::{Error, ErrorKind};

/// A plan's limits and what is left of them. In serde, the keys are the service's own.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Usage {
    /// Whether the plan can be used. An inactive one shows zeros.
    #[serde(rename = "IsActive")]
    pub is_active: bool,
    /// The plan's slots.
    #[serde(rename = "ConcurrentRequest")]
    pub concurrent_requests: i64,
    /// Slots that are free now.
    #[serde(rename = "RemainingConcurrentRequest")]
    pub remaining_concurrent_requests: i64,
    /// Credits in a month.
    #[serde(rename = "MaxMonthlyRequest")]
    pub monthly_credits: i64,
    /// Credits left this month.
    #[serde(rename = "RemainingMonthlyRequest")]
    pub remaining_monthly_credits: i64,
}

impl Api {
    pub(super) fn usage(&self) -> Call<Usage> {
        self.session.call(|| {
            let request =
                self.gateway_request(Method::GET, "/info", "", HeaderMap::new(), Vec::new())?;
            Ok(self.session.exchange(request, Rules::Usage).without_slot().call().try_map(
                |response| {
                    // Strict: a zero that was never sent would read as a plan with nothing left.
                    serde_json::from_value(json::read_object(response.body())?).map_err(|why| {
                        Error::new(
                            ErrorKind::Decode,
                            format!("the usage reply cannot be read: {why}"),
                        )
                    })
                },
            ))
        })
    }
}
