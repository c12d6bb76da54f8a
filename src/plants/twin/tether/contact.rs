//! Contact between the tether's nodes and obstacles, as springs inside the tether's implicit solve.

use super::chain::{Node, Surroundings, Tether};
use super::workspace::Contact;
use crate::plants::twin::space::Vec3;

/// A contact stiffens with its load so as to give about this much. One that was always stiff would
/// hold on to a node for the step that it takes to notice that it is pulling.
const GIVE_M: f64 = 2e-5;
/// The stiffness of a new contact, in units of the m / h² + T / l that already hold the node.
const FIRST_STIFFNESS: f64 = 4.0;
/// Friction is viscous below this speed.
const STICKING_M_S: f64 = 1e-4;

impl Tether {
    /// Lists the nodes that press on an obstacle, or would end this step in one if they flew freely.
    #[inline(always)]
    pub(super) fn find_contacts(&mut self, step_s: f64, around: &Surroundings) {
        let (obstacles, fall_m_s) = (&around.obstacles, around.gravity_m_s2 * step_s);
        let clear_m = obstacles.top_m() - fall_m_s.z * step_s;
        let beside_m = obstacles.half_length_m() + fall_m_s.x.abs() * step_s;
        let first = usize::from(around.tip_m.is_some());
        let is_above = |node: &Node| node.position_m.z + node.velocity_m_s.z * step_s >= clear_m;
        // A taut tether hangs clear of everything, which is quicker to see than what a slack one touches.
        if std::mem::take(&mut self.touching) == 0 && self.nodes[first..self.count].iter().all(is_above) {
            return;
        }
        for (node, index) in self.nodes[first..self.count].iter_mut().zip(first..) {
            let is_beside = (node.position_m.x + node.velocity_m_s.x * step_s).abs() >= beside_m;
            if (is_beside || is_above(node)) && node.pressed_n == 0.0 {
                continue;
            }
            let pressed_n = std::mem::take(&mut node.pressed_n);
            // A node that is pressed in stays in contact, however it is moving.
            let flight_m = (node.velocity_m_s + fall_m_s) * if pressed_n > 0.0 { 0.0 } else { step_s };
            let Some(overlap) = obstacles.overlap(node.position_m + flight_m) else { continue };
            let held_n_m =
                node.mass_kg / (step_s * step_s) + self.segments[index].tension_n() / self.spacing_m;
            let across_n_m = match overlap.friction * pressed_n {
                0.0 => 0.0,
                grip_n => grip_n / (slip_m_s(node, overlap.normal).max(STICKING_M_S) * step_s),
            };
            self.contacts[self.touching] = Contact {
                node: index,
                normal: overlap.normal,
                depth_m: overlap.depth_m + flight_m.dot(overlap.normal),
                along_n_m: FIRST_STIFFNESS * held_n_m + pressed_n / GIVE_M,
                across_n_m,
                with_floater: overlap.with_floater,
            };
            self.touching += 1;
        }
    }

    /// Notes how hard each contact pressed, once the nodes have moved.
    pub(super) fn weigh_contacts(&mut self, step_s: f64) {
        for contact in &self.contacts[..self.touching] {
            let node = &mut self.nodes[contact.node];
            let depth_m = contact.depth_m - node.velocity_m_s.dot(contact.normal) * step_s;
            node.pressed_n = contact.along_n_m * depth_m.max(0.0);
        }
    }

    /// The forces with which the tether presses on the floater's body.
    pub fn forces_on_floater_n(&self) -> impl Iterator<Item = Vec3> {
        let on_floater = self.contacts[..self.touching].iter().filter(|contact| contact.with_floater);
        on_floater.map(|contact| contact.normal * -self.nodes[contact.node].pressed_n)
    }
}

fn slip_m_s(node: &Node, normal: Vec3) -> f64 {
    (node.velocity_m_s - normal * node.velocity_m_s.dot(normal)).norm()
}
