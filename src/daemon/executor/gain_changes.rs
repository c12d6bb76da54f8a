//! Describes changes of gains for the event log.

use crate::settings::{ChosenGains, LqrWeights};
use crate::signals::Pid;

/// One line of text for each loop whose gains differ.
pub fn gain_changes(before: ChosenGains, after: ChosenGains) -> Vec<String> {
    let describe = |gains: ChosenGains| {
        let pid = |Pid { kp, ki, kd }| format!("kp {kp}, ki {ki}, kd {kd}");
        [
            ("lqr", gains.lqr.map(|LqrWeights { q, r }| format!("q {q:?}, r {r:?}"))),
            ("position_pid", gains.position_pid.map(pid)),
            ("tension_pid", gains.tension_pid.map(pid)),
        ]
    };
    let changed = describe(after).into_iter().zip(describe(before)).filter(|(after, before)| after != before);
    changed
        .map(|((name, gains), _)| format!("{name} is now {}", gains.as_deref().unwrap_or("as designed")))
        .collect()
}
