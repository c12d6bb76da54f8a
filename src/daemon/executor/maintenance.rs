//! Maintenance requests for an idle bench: tare, reset and level.

use super::Executor;
use crate::controller::safety::rule;
use crate::daemon::api::{ApiError, ErrorCode, Remedy, Subject};
use crate::daemon::remedy::remedy;
use crate::session::runtime::StopCount;

impl Executor {
    pub(super) fn tare(&mut self, stops_seen: StopCount) -> Result<(), ApiError> {
        self.session.tare(stops_seen)?;
        let zero_n = self.session.tare_n().unwrap_or(0.0);
        self.state.broadcaster.announce("tared", &format!("tared: {zero_n:.4} N now counts as zero"));
        Ok(())
    }

    pub(super) fn reset(&mut self, stops_seen: StopCount) -> Result<(), ApiError> {
        if let Some(fault) = self.session.reset(stops_seen)?.kept.iter().next() {
            let Remedy { cause, by_hand, .. } = remedy(fault, self.plan.options.plant, true);
            let clearing = rule(fault).clearing;
            return Err(ErrorCode::Refused
                .because(format_args!("{fault} stays latched ({clearing}). {cause} {by_hand}")));
        }
        self.state.setup().cautions.retain(|caution| caution.about == Subject::Level);
        Ok(())
    }

    pub(super) fn level(&mut self) -> Result<(), ApiError> {
        self.session.level()?;
        self.state.setup().cautions.retain(|caution| caution.about != Subject::Level);
        Ok(())
    }
}
