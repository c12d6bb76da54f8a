//! Which payloads a bench has, and whether they fit together, on the table and at the start.

use super::{Bench, BuiltBench, FLOATER_NAME, PassiveBody, Start};
use crate::settings::{Problem, suggest};
use crate::signals::{LOGGED_PREFIX, MAX_BODIES, MAX_LINKS, PayloadColumns, PayloadSet, SignalTable, Vec2};

/// The tolerance that lets parts start in contact despite rounding.
const MARGIN_M: f64 = 1e-6;
const LONGEST_NAME: usize = 24;

impl Bench {
    /// The bench's payloads, including those that only its twin has.
    pub fn payload_set(&self) -> PayloadSet {
        let (floater, dock) = self
            .as_built()
            .map_or_else(|_| (self.floater.clone(), self.dock), |built| (built.floater, built.dock));
        PayloadSet {
            thrusters: floater.thrusters.is_some(),
            dock: dock.is_some(),
            slosh: floater.slosh.is_some(),
            panel: floater.panel.is_some(),
            bodies: self.bodies.iter().map(|body| body.name.clone()).collect(),
            links: self.links.len(),
        }
    }

    pub fn payload_columns(&self, table: &SignalTable) -> PayloadColumns {
        PayloadColumns::new(&self.payload_set(), table, self.limits.pose_age_s)
    }

    pub(super) fn validate_payloads(&self) -> Result<(), Problem> {
        for (key, count, most) in
            [("body", self.bodies.len(), MAX_BODIES), ("link", self.links.len(), MAX_LINKS)]
        {
            if count > most {
                let what = format!("there are {count} of these");
                return Err(Problem::new(format!("{key}[{most}]"), what, format!("use at most {most}")));
            }
        }
        self.validate_slosh()?;
        self.validate_dock()?;
        (0..self.bodies.len()).try_for_each(|index| self.validate_body(index))?;
        (0..self.links.len()).try_for_each(|index| self.validate_link(index))
    }

    fn validate_slosh(&self) -> Result<(), Problem> {
        let Some(slosh) = &self.floater.slosh else { return Ok(()) };
        let (liquid_kg, mass_kg) = (slosh.liquid_mass_kg(), self.floater.mass_kg);
        if liquid_kg >= mass_kg {
            return Err(Problem::new(
                "floater.slosh",
                format!("{liquid_kg:.4} kg of liquid is more than a floater of {mass_kg} kg can hold"),
                "floater.mass_kg includes the liquid, so raise it, or lower radius_m or depth_m",
            ));
        }
        Ok(())
    }

    fn validate_dock(&self) -> Result<(), Problem> {
        let Some(dock) = &self.dock else { return Ok(()) };
        let Some(probe) = &self.floater.probe else {
            let remedy = "give it one, as in floater.probe = { length_m = 0.06, tip_radius_m = 0.003 }";
            return Err(Problem::new("dock", "the floater has no probe to dock with", remedy));
        };
        if probe.tip_radius_m >= dock.half_width_m {
            return Err(Problem::new(
                "dock.half_width_m",
                format!(
                    "{} m leaves no room for a tip of radius {} m",
                    dock.half_width_m, probe.tip_radius_m
                ),
                "widen the mouth, or lower floater.probe.tip_radius_m",
            ));
        }
        let (docked_m, reach_m) = (dock.seat_m(probe) - dock.axis() * probe.length_m, self.reach_m());
        if (docked_m.abs() - reach_m).max() > MARGIN_M {
            return Err(Problem::new(
                "dock.apex_m",
                format!(
                    "the docked floater would be off the table, at [{:.4}, {:.4}]",
                    docked_m.x, docked_m.y
                ),
                format!("move the dock so that this is within {}", span(reach_m)),
            ));
        }
        Ok(())
    }

    fn validate_body(&self, index: usize) -> Result<(), Problem> {
        let (PassiveBody { name, diameter_m, body: tracked_as, .. }, earlier) =
            (&self.bodies[index], &self.bodies[..index]);
        let refuse = |key: &str, what: String, remedy: &str| {
            Err(Problem::new(format!("body[{index}].{key}"), what, remedy))
        };
        let is_plain = name.starts_with(|first: char| first.is_ascii_alphabetic())
            && name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_');
        if !is_plain || name.len() > LONGEST_NAME {
            let remedy =
                format!("begin with a letter, and use at most {LONGEST_NAME} letters, digits and `_`");
            return refuse("name", format!("{name:?} cannot begin the name of a signal"), &remedy);
        }
        let is_reserved = name == FLOATER_NAME || format!("{name}_").starts_with(LOGGED_PREFIX);
        if is_reserved || earlier.iter().any(|other| other.name == *name) {
            return refuse("name", format!("the name {name:?} is taken"), "choose another");
        }
        if self.table.size_m.iter().any(|side_m| diameter_m >= side_m) {
            let what =
                format!("a body of {diameter_m} m cannot move on a table of {:?} m", self.table.size_m);
            return refuse("diameter_m", what, "make it smaller than both sides of table.size_m");
        }
        let mut taken = earlier.iter().map(|other| &other.body).chain([&self.camera.body]);
        if tracked_as.is_some() && taken.any(|other| other == tracked_as) {
            let what = format!("the camera would take {name} for another disc");
            return refuse("body", what, "give the floater and each body its own id or name in the stream");
        }
        Ok(())
    }

    fn validate_link(&self, index: usize) -> Result<(), Problem> {
        let (link, key) = (&self.links[index], format!("link[{index}].between"));
        let ends = link.ends(&self.bodies);
        let [Some(first), Some(second)] = ends else {
            let name = &link.between[usize::from(ends[0].is_some())];
            let known =
                Vec::from_iter([FLOATER_NAME].into_iter().chain(self.bodies.iter().map(|body| &*body.name)));
            let remedy = format!("declare it as a [[body]], or {}", suggest(name, &known));
            return Err(Problem::new(key, format!("there is no body named {name:?}"), remedy));
        };
        if first == second {
            let what = format!("both ends are on {}", link.between[0]);
            return Err(Problem::new(key, what, "name two different discs"));
        }
        let diameter_m = |end: usize| {
            end.checked_sub(1).map_or(self.floater.diameter_m, |body| self.bodies[body].diameter_m)
        };
        let touching_m = (diameter_m(first) + diameter_m(second)) / 2.0;
        if link.length_m < touching_m {
            return Err(Problem::new(
                format!("link[{index}].length_m"),
                format!("{} m would pull the two discs into each other", link.length_m),
                format!("it runs from centre to centre, so use at least {touching_m:.4} m"),
            ));
        }
        Ok(())
    }
}

impl Start {
    /// Checks that nothing starts off the table or inside something else, and that no link starts
    /// overstretched.
    pub(super) fn validate_payloads(&self, built: &BuiltBench) -> Result<(), Problem> {
        let mut discs = vec![(FLOATER_NAME, Vec2::from(self.position_m), built.floater.diameter_m)];
        for (index, body) in built.bodies.iter().enumerate() {
            let (key, position_m) = (format!("body[{index}].position_m"), Vec2::from(body.position_m));
            let reach_m = Vec2::from(built.table.size_m).map(|side_m| (side_m - body.diameter_m) / 2.0);
            if (position_m.abs() - reach_m).max() > MARGIN_M {
                let what = format!("{:?} is off the table", body.position_m);
                return Err(Problem::new(key, what, format!("keep within {}", span(reach_m))));
            }
            for (other, other_m, diameter_m) in &discs {
                let (apart_m, touching_m) =
                    ((position_m - other_m).norm(), (body.diameter_m + diameter_m) / 2.0);
                if apart_m < touching_m - MARGIN_M {
                    return Err(Problem::new(
                        key,
                        format!("{} overlaps {other}, whose centre is {apart_m:.4} m away", body.name),
                        format!("start their centres at least {touching_m:.4} m apart"),
                    ));
                }
            }
            discs.push((&body.name, position_m, body.diameter_m));
        }
        for (index, link) in built.links.iter().enumerate() {
            let [Some(first), Some(second)] = link.ends(&built.bodies) else { continue };
            let apart_m = (discs[first].1 - discs[second].1).norm();
            if apart_m > 1.1 * link.length_m {
                return Err(Problem::new(
                    format!("link[{index}].length_m"),
                    format!("{} m would start stretched by over 10%, to {apart_m:.4} m", link.length_m),
                    "lengthen it, or start the two discs nearer to each other",
                ));
            }
        }
        self.validate_tip(built)
    }

    fn validate_tip(&self, built: &BuiltBench) -> Result<(), Problem> {
        let Some((dock, probe)) = built.dock.zip(built.floater.probe) else { return Ok(()) };
        let depth_m = probe.tip_radius_m - dock.distance_m(probe.tip_m(self.pose()));
        // A tip that rests on a wall is pressed in a little.
        if depth_m > 0.1 * probe.tip_radius_m {
            return Err(Problem::new(
                "start.position_m",
                format!("at {:?} the probe's tip overlaps the dock by {depth_m:.4} m", self.position_m),
                "start further back, or move dock.apex_m",
            ));
        }
        Ok(())
    }
}

fn span(reach_m: Vec2) -> String {
    format!("±{:.4} m in x and ±{:.4} m in y", reach_m.x, reach_m.y)
}
