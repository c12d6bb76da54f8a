//! A scenario's `[[fault]]`s, checked and put in order.

use super::Conditions;
use crate::settings::{InjectedFault, Problem};
use crate::signals::{Injection, InjectionKind, PlantKind};

pub fn timed(
    faults: &[InjectedFault],
    duration_s: f64,
    conditions: &Conditions,
) -> Result<Vec<(f64, Injection)>, Problem> {
    for (index, fault) in faults.iter().enumerate() {
        if let Some((key, what, remedy)) = objection(fault, duration_s, conditions) {
            return Err(Problem::new(format!("fault[{index}].{key}"), what, remedy));
        }
    }
    let mut timed: Vec<_> = faults.iter().map(|fault| (fault.at_s, fault.injection())).collect();
    timed.sort_by(|a, b| a.0.total_cmp(&b.0));
    Ok(timed)
}

fn objection(
    fault: &InjectedFault,
    duration_s: f64,
    conditions: &Conditions,
) -> Option<(&'static str, String, String)> {
    let (kind, devices) = (fault.kind, fault.kind.devices());
    let choice = || {
        format!(
            "set device to one of {}",
            devices.iter().map(|device| format!("\"{device}\"")).collect::<Vec<_>>().join(", ")
        )
    };
    let is_time = matches!(kind, InjectionKind::Delay | InjectionKind::LateReply | InjectionKind::SlowLoop);
    Some(match (fault.device, fault.amount) {
        _ if conditions.plant == PlantKind::Hardware => (
            "kind",
            "faults cannot be injected into real devices".into(),
            "run it on the twin or the emulator, and list those in plants".into(),
        ),
        _ if fault.at_s > duration_s => (
            "at_s",
            format!("{} is after the run's end at {duration_s}", fault.at_s),
            "move it, or raise duration_s".into(),
        ),
        (Some(_), _) if devices.is_empty() => {
            ("device", format!("{kind} concerns no device"), "remove the key".into())
        }
        (Some(device), _) if !devices.contains(&device) => {
            ("device", format!("{kind} cannot happen to {device}"), choice())
        }
        (None, _) if !devices.is_empty() => ("kind", format!("{kind} needs a device"), choice()),
        (_, None) if kind.needs_amount() => (
            "kind",
            format!("{kind} needs an amount"),
            "add amount, in metres, newtons, m/s or seconds".into(),
        ),
        (_, Some(_)) if !kind.needs_amount() => {
            ("amount", format!("{kind} has no amount"), "remove the key".into())
        }
        (_, Some(amount)) if is_time && !(0.0..=5.0).contains(&amount) => {
            ("amount", format!("{amount} s is out of range"), "use 0 to 5".into())
        }
        _ => return None,
    })
}
