//! Calibrates the table's lag, with the same open-loop pulses that test the legs. It does not depend on their
//! direction or gain.

use super::calibration::Calibration;
use super::error::{CalibrationError, Implausible};
use super::legs::LegTest;
use super::overrides::CalibrationOverrides;
use super::trace::Tracer;
use super::trial::Procedure;
use crate::report::number::rounded;
use crate::settings::{Bench, Scenario};

/// The largest uncertainty accepted, as a fraction of the lag. `NEEDED_S` is added to it.
const NEEDED_SHARE: f64 = 0.15;
const NEEDED_S: f64 = 0.02;
/// The lowest plausible gain. A floater that responds less than this is not floating freely.
const LEAST_GAIN: f64 = 0.2;

/// The procedure that measures the lag.
pub struct LagTest {
    pub pulses: LegTest,
    pub old_s: f64,
}

impl Procedure for LagTest {
    fn announcement(&self) -> String {
        self.pulses.announcement()
    }

    fn scenario(&self) -> Scenario {
        Scenario { name: Some("calibrate-lag".to_owned()), ..self.pulses.scenario() }
    }

    fn prepare(&self, bench: &mut Bench) -> CalibrationOverrides {
        self.pulses.prepare(bench)
    }

    fn conclude(&self, trace: &Tracer) -> Result<Calibration, CalibrationError> {
        let is_known = |lag_s: f64, within_s: f64| within_s <= NEEDED_SHARE * lag_s + NEEDED_S;
        let response = (self.pulses.fit(trace))
            .filter(|fit| fit.gain.amax() > LEAST_GAIN && is_known(fit.lag_s, fit.lag_uncertainty_s))
            .ok_or(Implausible::LagUncertain)?;
        let (lag_s, uncertainty_s) = (response.lag_s, response.lag_uncertainty_s);
        let mut calibration = Calibration::default();
        calibration.figure("lag_s", lag_s);
        calibration.figure("uncertainty_s", uncertainty_s);
        calibration
            .notes
            .push(format!("The table follows its legs with a lag of {lag_s:.3} s, ±{uncertainty_s:.3} s."));
        if (lag_s - self.old_s).abs() > uncertainty_s {
            calibration.change("table.lag_s", self.old_s, rounded(lag_s, 3));
        }
        Ok(calibration)
    }
}
