//! Plans a throw from its settings: its step size, its cost, and any problems with it.

use super::mesh::{Mesh, Segment};
use super::settings::{Net, ThrowSettings};
use super::target::Target;
use crate::report::number::{quantity, significant};
use crate::settings::Problem;

pub const SAMPLES_PER_S: f64 = 200.0;
/// The step, as a fraction of the linear stability limit. Threads that go slack and taut need the margin.
const STEP_SHARE: f64 = 0.8;
const MAX_STEP_S: f64 = 1e-4;
const MAX_MESHES: usize = 100;
const MAX_NODES: usize = 250_000;
/// The CPU time per node and step, in a release build.
const NODE_STEP_S: f64 = 5e-9;
/// The CPU time that each part of a target adds per node and step.
const PART_STEP_S: f64 = 7e-9;

/// A throw that is ready to simulate.
pub struct Plan {
    pub settings: ThrowSettings,
    pub mesh: Mesh,
    pub target: Option<Target>,
    /// The number of samples after the one at launch.
    pub samples: usize,
    pub steps_per_sample: u64,
    pub step_s: f64,
    pub warnings: Vec<String>,
}

impl Plan {
    pub fn new(settings: ThrowSettings) -> Result<Self, Problem> {
        let net = &settings.net;
        check_meshes(net)?;
        let target = Target::new(&settings.target);
        let samples = (settings.duration_s * SAMPLES_PER_S).round();
        let steps_per_sample = (1.0 / (SAMPLES_PER_S * longest_step_s(&settings, target.as_ref()))).ceil();
        let step_s = 1.0 / (SAMPLES_PER_S * steps_per_sample);
        let parts = (settings.target.boxes.len() + settings.target.cylinders.len()) as f64;
        let cpu_s = samples * steps_per_sample * net.nodes() as f64 * (NODE_STEP_S + parts * PART_STEP_S);
        check_cost(&settings, step_s, cpu_s)?;
        let mesh = Mesh::new(net);
        target.as_ref().map_or(Ok(()), |target| check_clear(&mesh, target))?;
        let warnings = target.iter().filter_map(|target| thin_target_warning(net, target)).collect();
        let (samples, steps_per_sample) = (samples as usize, steps_per_sample as u64);
        Ok(Self { settings, mesh, target, samples, steps_per_sample, step_s, warnings })
    }

    pub fn duration_s(&self) -> f64 {
        self.samples as f64 / SAMPLES_PER_S
    }
}

/// The longest stable step. Symplectic Euler keeps ẍ + 2σẋ + ω²x = 0 stable for steps below 2 / (σ + √(σ² +
/// ω²)). No mode of the net is faster than its fastest segment alone, with half its mass at each end, in
/// contact with the target.
fn longest_step_s(settings: &ThrowSettings, target: Option<&Target>) -> f64 {
    let contact_n_m = target.map_or(0.0, |_| settings.target.stiffness_n_m);
    let stable_s = Segment::kinds(&settings.net).map(|segment| {
        let contact_per_s2 = contact_n_m / segment.mass_kg;
        let omega_per_s2 = 4.0 * segment.stiffness_n_m / segment.mass_kg + contact_per_s2;
        let sigma_per_s = 2.0 * segment.damping_n_s_m / segment.mass_kg
            + settings.target.damping_ratio * contact_per_s2.sqrt();
        STEP_SHARE * 2.0 / (sigma_per_s + (sigma_per_s.powi(2) + omega_per_s2).sqrt())
    });
    // A node must also not penetrate far into the target in one step.
    let approach_s = target
        .map(|target| 0.25 * settings.net.node_radius_m / (settings.net.speed_m_s + target.top_speed_m_s));
    stable_s.into_iter().chain(approach_s).fold(MAX_STEP_S, f64::min)
}

fn check_meshes(net: &Net) -> Result<(), Problem> {
    let meshes = net.meshes().max(2);
    let fitting_m = net.side_m / meshes as f64;
    if (fitting_m / net.mesh_m - 1.0).abs() < 1e-3 {
        return Ok(());
    }
    let what = format!(
        "{} m does not divide the side of {} m into two or more whole meshes",
        net.mesh_m, net.side_m
    );
    Err(Problem::new("net.mesh_m", what, format!("use {}, or change net.side_m", significant(fitting_m, 5))))
}

fn check_cost(settings: &ThrowSettings, step_s: f64, cpu_s: f64) -> Result<(), Problem> {
    let net = &settings.net;
    let key =
        if net.inner_nodes == 0 || net.meshes() > MAX_MESHES { "net.mesh_m" } else { "net.inner_nodes" };
    let (nodes, step) = (net.nodes(), quantity(significant(step_s * 1e6, 2), "µs"));
    let estimate = format!("{nodes} nodes at a step of {step} would take about {}", in_words(cpu_s));
    let remedy = "use fewer inner_nodes or a wider mesh_m";
    if nodes > MAX_NODES || net.meshes() > MAX_MESHES {
        let what =
            format!("{estimate}, and a net has at most {MAX_MESHES} meshes a side and {MAX_NODES} nodes");
        Err(Problem::new(key, what, remedy))
    } else if cpu_s > settings.max_cpu_s {
        let remedy = format!(
            "{remedy}, softer threads or a shorter duration_s, or raise max_cpu_s from {}",
            settings.max_cpu_s
        );
        Err(Problem::new(key, estimate, remedy))
    } else {
        Ok(())
    }
}

fn in_words(time_s: f64) -> String {
    let units = [(31_557_600.0, "years"), (86_400.0, "days"), (3600.0, "hours"), (60.0, "minutes")];
    let (unit_s, unit) = units.into_iter().find(|(unit_s, _)| time_s >= 2.0 * unit_s).unwrap_or((1.0, "s"));
    quantity(significant(time_s / unit_s, 2), unit)
}

fn check_clear(mesh: &Mesh, target: &Target) -> Result<(), Problem> {
    let pose = target.pose(0.0);
    if mesh.nodes.iter().all(|node| target.proximity(&pose, node.position_m).distance_m >= node.radius_m) {
        return Ok(());
    }
    let remedy = "move it away from the origin, where the net starts";
    Err(Problem::new("target.position_m", "the target overlaps the stowed net", remedy))
}

fn thin_target_warning(net: &Net, target: &Target) -> Option<String> {
    // The fewest inner nodes that bring the spacing below the thickness, whichever way the division rounds.
    let needed = (net.mesh_m / target.thickness_m() + 1e-9) as usize;
    let [thickness, spacing] =
        [target.thickness_m(), net.spacing_m()].map(|length_m| quantity(length_m * 1e3, "mm"));
    (net.inner_nodes < needed).then(|| {
        format!(
            "the target's thinnest part is {thickness} thick and the nodes are {spacing} apart, so it can slip \
             between them; net.inner_nodes = {needed} would catch it"
        )
    })
}
