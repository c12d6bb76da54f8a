//! Verdicts on made-up runs.

use std::f64::consts::{PI, SQRT_2, TAU};

use super::*;
use crate::controller::scenario::Ending;
use crate::recording::Header;
use crate::signals::Outcome;
use crate::signals::{Entry, Event, Fault, Signal, State, Tick, Timing};

/// Ten seconds of x toward a target of 1, then a second of safe stop in which x is wild.
fn judge(scenario: &str, x_m: impl Fn(f64) -> f64, faults: &[(Fault, f64)], ending: Ending) -> Summary {
    let header = Header::of_scenario(&format!("duration_s = 10.0\n{}", scenario.replace("; ", "\n")));
    let mut judge = Judge::new(&header.settings, &header.signals).unwrap();
    let mut end = RunEnd::refused(ending, "why");
    let end_s = faults.last().map_or(11.0, |(_, t_s)| *t_s);
    for t_s in (-50..).map(|index| f64::from(index) / 1000.0).take_while(|t_s| *t_s <= end_s) {
        let running = (0.0..10.0).contains(&t_s);
        let mut tick =
            Tick::made_up(t_s, &[(Signal::X, if running { x_m(t_s) } else { 99.0 }), (Signal::TargetX, 1.0)]);
        tick.status.state = if running { State::Running } else { State::Stopping };
        judge.observe(&Entry::Tick(tick.clone()));
        end.log.observe(&Entry::Tick(tick.clone()));
        for (fault, _) in faults.iter().filter(|(_, at_s)| *at_s == t_s) {
            let event = Event::FaultRaised { fault: *fault, device: None, value: 0.0 };
            end.log.observe(&Entry::Event { index: 0, clock_s: tick.clock_s, event });
        }
    }
    judge.conclude(&header, &end, Timing::default())
}

fn check(keys: &str, x_m: impl Fn(f64) -> f64) -> CheckResult {
    judge(&format!("[[check]]; signal = 'x_m'; {keys}"), x_m, &[], Ending::Completed).checks.remove(0)
}

#[track_caller]
fn assert_value(result: CheckResult, expected: f64, within: f64) {
    assert!((result.value.unwrap() - expected).abs() <= within, "{result} is not {expected}");
}

#[test]
fn statistics_match_their_closed_forms_and_ignore_the_safe_stop() {
    let wave = |t_s: f64| 2.0 + (TAU * t_s).sin();
    for (stat, expected) in [
        ("mean", 2.0),
        ("rms", 2.0_f64.hypot(1.0 / SQRT_2)),
        ("min", 1.0),
        ("max", 3.0),
        ("final", wave(9.999)),
    ] {
        assert_value(check(&format!("stat = '{stat}'; max = 5.0"), wave), expected, 1e-9);
    }
}

#[test]
fn step_responses_match_their_closed_forms() {
    let first_order = |t_s: f64| 1.0 - (-t_s).exp();
    assert_value(check("stat = 'settling_time'; band = 0.02; max = 4.0", first_order), 50_f64.ln(), 1e-3);
    assert_value(
        check("stat = 'settling_time'; band = 0.02; from_s = 1.0; max = 4.0", first_order),
        50_f64.ln() - 1.0,
        1e-3,
    );
    assert_value(check("stat = 'overshoot'; max = 1.0", first_order), 0.0, 0.0);
    assert_value(
        check("stat = 'steady_state_error'; max = 1.0", |t_s| 0.97 * first_order(5.0 * t_s)),
        0.03,
        1e-9,
    );

    // A damping ratio of 1/√2 overshoots by e^-π, at π seconds.
    let second_order = |t_s: f64| 1.0 - (-t_s).exp() * (t_s.cos() + t_s.sin());
    let falling = check("stat = 'overshoot'; target = -2.0; max = 4.0", |t_s| -2.0 * second_order(t_s));
    assert!(!falling.passed && (falling.t_s.unwrap() - PI).abs() < 1e-3);
    assert_value(falling, 100.0 * (-PI).exp(), 1e-4);
}

#[test]
fn a_signal_that_leaves_its_band_again_has_not_settled() {
    let result =
        check("stat = 'settling_time'; band = 0.1; max = 20.0", |t_s| if t_s < 9.5 { 1.0 } else { 0.0 });
    assert!(!result.passed && result.message.starts_with("never settled"), "{result}");
}

#[test]
fn samples_without_a_reference_do_not_unsettle_a_signal() {
    let header =
        Header::of_scenario("[[check]]\nsignal = 'x_m'\nstat = 'settling_time'\nband = 0.1\nmax = 1.0");
    let mut judge = Judge::new(&header.settings, &header.signals).unwrap();
    for (t_s, x_m, target_m) in [(0.0, 0.0, 1.0), (0.5, 1.0, 1.0), (2.0, 1.0, f64::NAN)] {
        judge.observe(&Entry::Tick(Tick::made_up(t_s, &[(Signal::X, x_m), (Signal::TargetX, target_m)])));
    }
    assert_eq!(
        judge.conclude(&header, &RunEnd::refused(Ending::Completed, ""), Timing::default()).checks[0].value,
        Some(0.5)
    );
}

#[test]
fn a_failure_gives_value_limit_and_time() {
    let result = check("min = -1.0; max = 0.5", |t_s| 1.0 - (t_s - 3.0).abs() / 4.0);
    assert_eq!(result.message, "1 m at 3.00 s, above the limit of 0.5 m, first crossed at 1.00 s");
    assert_eq!((result.passed, result.value, result.t_s), (false, Some(1.0), Some(3.0)));
}

#[test]
fn a_window_holds_both_its_ends_whatever_the_rounding() {
    for tenths in 1..100 {
        let t_s = f64::from(tenths) / 10.0;
        assert_value(check(&format!("from_s = {t_s:?}; to_s = {t_s:?}; max = 10.0"), |t_s| t_s), t_s, 1e-12);
    }
}

#[test]
fn a_check_without_samples_fails() {
    for result in [check("max = 1.0", |_| f64::NAN), check("from_s = 20.0; max = 1.0", |_| 0.0)] {
        assert!(!result.passed && result.value.is_none() && result.message.starts_with("no samples"));
    }
}

#[test]
fn a_baseline_bounds_the_distance_from_a_stored_run() {
    let folder = tempfile::tempdir().unwrap();
    let keys = |seconds: u32| {
        let path = folder.path().join("baseline.csv");
        std::fs::write(
            &path,
            (0..=seconds).fold("t_s,x_m\n".to_owned(), |text, t_s| format!("{text}{t_s},{}\n", 2 * t_s)),
        )
        .unwrap();
        format!("baseline = '{}'; max = 0.3", path.display())
    };
    assert_value(check(&keys(10), |t_s| 2.0 * t_s - 0.25), 0.25, 1e-9);
    assert!(!check(&keys(10), |t_s| 2.1 * t_s).passed);
    assert!(check(&keys(5), |t_s| 2.0 * t_s).message.starts_with("the baseline has no value"));
    let missing = Header::of_scenario("[[check]]\nsignal = 'x_m'\nbaseline = 'nowhere.csv'");
    assert_eq!(Judge::new(&missing.settings, &missing.signals).unwrap_err().key, "check[0].baseline");
}

#[test]
fn only_the_fault_that_was_asked_for_passes() {
    let injected =
        "[[fault]]; at_s = 2.0; kind = 'snag'; expect = 'pose_stale'; [[check]]; signal = 'x_m'; max = 1.0";
    let checked = "[[check]]; fault = 'pose_stale'; from_s = 2.0; to_s = 2.5";
    for (scenario, faults, outcome) in [
        (injected, &[(Fault::PoseStale, 2.2)][..], Outcome::Pass),
        (injected, &[], Outcome::Fail),
        (injected, &[(Fault::PoseStale, 1.0)], Outcome::Fault),
        (injected, &[(Fault::PoseStale, 2.2), (Fault::OverSpeed, 2.4)], Outcome::Fault),
        (checked, &[(Fault::PoseStale, 2.5)], Outcome::Pass),
        (checked, &[(Fault::PoseStale, 2.6)], Outcome::Fail),
        ("", &[(Fault::PoseStale, -0.01)], Outcome::Fault),
        ("", &[], Outcome::Pass),
    ] {
        assert_eq!(
            judge(scenario, |_| 0.0, faults, Ending::Completed).outcome,
            outcome,
            "{scenario} {faults:?}"
        );
    }
}

#[test]
fn a_window_that_the_end_cut_short_is_not_judged_unless_it_had_failed() {
    let windows = [
        "to_s = 2.0; max = 9.0",
        "max = 9.0",
        "max = 1.0",
        "stat = 'mean'; max = 1.0",
        "from_s = 5.0; max = 9.0",
    ];
    let scenario = windows.map(|keys| format!("[[check]]; signal = 'x_m'; {keys}; ")).concat()
        + "[[metric]]; signal = 'x_m'";
    for ending in [Ending::Faulted, Ending::Stopped, Ending::Cut] {
        let summary = judge(&scenario, |t_s| t_s, &[(Fault::OverSpeed, 3.0)], ending);
        let marks: Vec<_> = summary.checks.iter().map(CheckResult::mark).collect();
        assert_eq!(marks, ["pass", "----", "FAIL", "----", "----"]);
        assert_eq!(summary.checks[1].message, "not judged: the run ended at 3.00 s, before this window did");
        assert_eq!((summary.checks[1].passed, summary.metrics[0].value), (false, None));
    }
}

#[test]
fn a_metric_is_measured_and_judges_nothing() {
    let summary = judge(
        "[[metric]]; signal = 'x_m'; to_s = 4.0; [[metric]]; signal = 'y_m'",
        |t_s| t_s,
        &[],
        Ending::Completed,
    );
    assert_eq!((summary.outcome, summary.checks.len()), (Outcome::Pass, 0));
    assert_eq!((&*summary.metrics[0].name, &*summary.metrics[0].message), ("max x_m", "4 m at 4.00 s"));
    assert_eq!(summary.metrics[1].value, None);
}

#[test]
fn a_fault_that_prevents_arming_is_listed_once() {
    let blocker = crate::signals::Blocker::Fault { fault: Fault::DriveAlarm, device: None };
    for raised in [&[][..], &[(Fault::DriveAlarm, -0.01)]] {
        let summary = judge("", |_| 0.0, raised, Ending::NeverArmed(blocker));
        let names: Vec<_> = summary.faults.iter().map(|fault| fault.name).collect();
        assert_eq!((summary.outcome, names), (Outcome::Fault, vec![Fault::DriveAlarm]));
    }
}

#[test]
fn each_ending_has_its_outcome_and_reason() {
    for (ending, expected) in [
        (Ending::Stopped, "aborted interrupted"),
        (Ending::Unreachable, "fault device_unreachable"),
        (Ending::Busy, "fault bench_busy"),
        (Ending::Latched, "fault safety_fault"),
        (Ending::OutOfTime { step: 0 }, "fail timed_out"),
        (Ending::Faulted, "fault safety_fault"),
        (Ending::Cut, "aborted recording_cut"),
    ] {
        let summary = judge("", |_| 0.0, &[], ending);
        assert_eq!(format!("{} {}", summary.outcome, summary.reason.unwrap()), expected);
        assert!(summary.to_string().ends_with("made-up on the twin: why"));
    }
}

#[test]
fn a_check_whose_window_lost_samples_does_not_pass() {
    let windows = "[[check]]\nsignal = 'x_m'\nmax = 1.0\nto_s = 1.5\n[[check]]\nsignal = 'x_m'\nmax = 1.0\nfrom_s = 2.0\nto_s = 3.0
        [[check]]\nsignal = 'x_m'\nmax = 1.0\nfrom_s = 5.0\nto_s = 6.0\n[[check]]\nsignal = 'x_m'\nmax = 1.0\nfrom_s = 7.0";
    let header = Header::of_scenario(&format!("duration_s = 10.0\n{windows}"));
    let mut judge = Judge::new(&header.settings, &header.signals).unwrap();
    for index in 0..90 {
        let tick = Tick::made_up(f64::from(index) / 10.0, &[(Signal::X, 0.0)]);
        match index {
            25 | 89 => judge.observe(&Entry::Dropped { clock_s: tick.clock_s, count: 15 }),
            26..40 => {}
            _ => judge.observe(&Entry::Tick(tick)),
        }
    }
    let summary = judge.conclude(&header, &RunEnd::refused(Ending::Completed, ""), Timing::default());
    assert_eq!(
        summary.checks.iter().map(|check| check.passed).collect::<Vec<_>>(),
        [true, false, true, false]
    );
    assert_eq!(summary.checks[1].message, "not judged: samples were lost from 2.50 s");
}
