//! Estimation and fault monitoring for what the floater carries and may touch.

use crate::controller::estimation::{
    Attitude, AttitudeEstimator, DockingObserver, Estimate, Estimator, ThrusterModel,
};
use crate::controller::safety::{Brake, ContactWatch, Findings, PoseWatch, TorqueWatch};
use crate::settings::Bench;
use crate::signals::{Fault, FaultSet, Pose, Readings, Stamped, Thrust, Vec2, VehicleSample, wrapped_rad};

/// The faults after which a torque could make a spin worse. A camera that only falls silent leaves a good
/// estimate, so that fault is not among them.
const FAULTS_OF_YAW: [Fault; 3] = [Fault::ThrustersSilent, Fault::NotFollowingTorque, Fault::PoseJump];

/// The estimators and monitors of the yaw, the thrusters and contact.
#[derive(Debug)]
pub struct PayloadMonitors {
    pub thrusters: Option<ThrusterModel>,
    pub attitude: Option<Attitude>,
    /// Whether the dock, a body or a link may be acting on the floater.
    pub is_touching: bool,
    estimator: AttitudeEstimator,
    docking: Option<DockingObserver>,
    contact: ContactWatch,
    torque: TorqueWatch,
}

impl PayloadMonitors {
    pub fn new(bench: &Bench) -> Self {
        Self {
            thrusters: ThrusterModel::of(bench),
            attitude: None,
            is_touching: false,
            estimator: AttitudeEstimator::new(bench),
            docking: DockingObserver::of(bench),
            contact: ContactWatch::new(bench),
            torque: TorqueWatch::default(),
        }
    }

    /// Tells the position estimator about thrust and contact. Call it before that estimator gets this cycle's
    /// pose.
    pub fn advance(&mut self, clock_s: f64, elapsed_s: f64, position: &mut Estimator) {
        if let Some(given_m_s2) = self.estimator.advance(clock_s, elapsed_s) {
            position.observe_thrust(given_m_s2);
        }
        self.is_touching = self.contact.is_touching(clock_s);
        position.set_touching(self.is_touching);
    }

    /// Takes the readings, once `camera` has screened them.
    pub fn observe(
        &mut self,
        clock_s: f64,
        readings: &Readings,
        camera: &PoseWatch,
        position: &Estimator,
        findings: &mut Findings,
    ) {
        if readings.thrusters_silent {
            findings.add(Fault::ThrustersSilent, None, 0.0);
        }
        if let Some(Stamped { at_s, value: Some(pose) }) = readings.pose.filter(|_| camera.is_believed()) {
            self.estimator.observe(Stamped { at_s, value: pose.yaw_rad });
            let on_table_m = pose.position_m() - position.parallax_m;
            let seen = Stamped { at_s, value: Pose { x_m: on_table_m.x, y_m: on_table_m.y, ..pose } };
            self.contact.observe(seen, position.parallax_m, readings);
            self.docking.iter_mut().for_each(|docking| docking.observe(seen));
        }
        if let Some(docking) = self.docking.as_mut().filter(|_| camera.liveness.overdue_s(clock_s).is_some())
        {
            docking.lose();
        }
        self.attitude = self.estimator.at(clock_s);
    }

    /// Records the thrust command that applies from now on.
    pub fn command(&mut self, thrust: Thrust) {
        self.estimator.command(thrust);
    }

    pub fn forget(&mut self) {
        self.torque = TorqueWatch::default();
    }

    pub fn watch_torque(&mut self, elapsed_s: f64, findings: &mut Findings) {
        match (&self.thrusters, &self.attitude) {
            (Some(model), Some(attitude)) if !self.is_touching => {
                self.torque.observe(attitude, model, elapsed_s, findings)
            }
            _ => self.forget(),
        }
    }

    pub fn look_ahead(
        &self,
        brake: &Brake,
        estimate: &Estimate,
        commanded_m_s2: Vec2,
        findings: &mut Findings,
    ) {
        // A latched floater cannot move, whatever the tilt.
        if let Some(attitude) = self.attitude.filter(|_| self.is_docked() != Some(true)) {
            self.contact.look_ahead(brake, estimate, commanded_m_s2, attitude.yaw_rad, findings);
        }
    }

    /// The thrusters' model and the attitude estimate, unless a latched fault puts either in doubt.
    pub fn trusted_thrusters(&self, latched: FaultSet) -> Option<(&ThrusterModel, Attitude)> {
        self.thrusters
            .as_ref()
            .zip(self.attitude)
            .filter(|_| !FAULTS_OF_YAW.iter().any(|fault| latched.contains(*fault)))
    }

    /// Whether the floater is docked, or `None` without a dock or a pose.
    pub fn is_docked(&self) -> Option<bool> {
        self.docking.as_ref()?.is_docked()
    }

    pub fn sample(&self, thrust: Thrust, target_yaw_rad: Option<f64>) -> VehicleSample {
        VehicleSample {
            yaw_rate_rad_s: self.attitude.map(|attitude| attitude.rate_rad_s),
            target_yaw_rad,
            yaw_error_rad: (self.attitude.zip(target_yaw_rad))
                .map(|(attitude, target_rad)| wrapped_rad(target_rad - attitude.yaw_rad).abs()),
            thrust,
            is_docked: self.is_docked(),
            dock_distance_m: self.docking.as_ref().and_then(DockingObserver::distance_m),
        }
    }
}
