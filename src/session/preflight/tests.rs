use super::*;
use crate::signals::PlantKind;
use crate::tests::rig::{ON_THE_TWIN, load};

fn refusal(scenario: &str, overrides: &[&str]) -> Problem {
    preflight(&load(scenario, overrides), &ON_THE_TWIN)
        .map(|_| ())
        .expect_err(&format!("{overrides:?} should be refused"))
}

#[test]
fn what_cannot_be_done_is_refused_with_its_key_and_a_remedy() {
    let cases: [(&str, &[&str], &str, &str); 28] = [
        ("position-lqr", &["step[0].target_m=[-0.5, 0]"], "step[0].target_m", "off the table"),
        ("position-lqr", &["step[0].target_m=[0.2, 0]"], "step[0].target_m", "beyond the tether"),
        ("position-lqr", &["step[0].tension_n=0.1"], "step[0].tension_n", "nothing in position mode"),
        ("position-lqr", &["step[0].at_s=9"], "step[0].at_s", "after the run's end"),
        (
            "position-lqr",
            &["step[0].amplitude_m=[0.02, 0]", "step[0].frequency_hz=2"],
            "step[0].amplitude_m",
            "needs a tilt",
        ),
        (
            "position-lqr",
            &["step=[{mode='position', orbit_target_m=[1, 1]}]"],
            "step[0].orbit_target_m",
            "need a scale",
        ),
        ("position-lqr", &["prepare.position_m=[0, 0.3]"], "prepare.position_m", "off the table"),
        ("position-lqr", &["control.lqr.q=[0, 0, 1, 1]"], "control.lqr", "weigh both positions"),
        ("position-lqr", &["fault=[{kind='freeze', device='roll'}]"], "fault[0].device", "\"camera\""),
        ("position-lqr", &["camera.rate_hz=4"], "camera.rate_hz", "limits.pose_age_s"),
        ("position-lqr", &["start.position_m=[0.2, 0]"], "start.position_m", "3.3 N"),
        ("position-lqr", &["start.pitch_deg=5"], "start.pitch_deg", "max_tilt_deg"),
        ("deploy", &["step=[{length_m=0.5, spool_speed_rpm=1}]"], "step[0].length_m", "0.7275 m"),
        ("position-pid", &["table.lag_s=2"], "control.position_pid", "is unstable"),
        ("deploy", &["step[2].at_s=11"], "step[2].at_s", "in order of time"),
        ("deploy", &["step[1].length_m=1.5"], "step[1].length_m", "between 0.725 and 1.269 m"),
        ("deploy", &["step[1].length_m=4"], "step[1].length_m", "spool's 3 m"),
        ("tension", &["step[0].tension_n=0.5"], "step[0].tension_n", "0.3081 N"),
        ("tension", &["tether.attached=false"], "step[0].mode", "needs a tether"),
        ("taut-ring", &["step[0].roll_deg=1.99"], "step[0].roll_deg", "2.044°"),
        (
            "position-lqr",
            &["step[0].amplitude_m=[0.02, 0]", "step[0].frequency_hz=5"],
            "step[0].amplitude_m",
            "an acceleration of",
        ),
        ("orbit", &["step[0].release_after_s=0"], "step[0].release_after_s", "no time to reach"),
        ("position-lqr", &["step[0].delta_v_m_s=[0.01, 0]"], "step[0].delta_v_m_s", "needs orbit mode"),
        ("v-bar-hop", &["step[1].orbit_delta_v_m_s=[1, 0]"], "step[1].orbit_delta_v_m_s", "limits.speed_m_s"),
        ("deploy", &["step[1].spool_law.kind='tension'"], "step[1].spool_law", "needs orbit mode"),
        ("deploy", &["step[1].spool_law.kind='exponential'"], "step[1].spool_law", "needs a rate_per_s"),
        (
            "deploy-kissel",
            &["step[1].spool_law.rate_per_s=1"],
            "step[1].spool_law.rate_per_s",
            "means nothing",
        ),
        ("deploy-exponential", &["step[1].spool_law.rate_per_s=1"], "step[1].spool_law", "max_speed_m_s"),
    ];
    for (scenario, overrides, key, words) in cases {
        let problem = refusal(scenario, overrides);
        assert!(problem.key == key && problem.to_string().contains(words), "{overrides:?}: {problem}");
    }
}

#[test]
fn while_the_spool_turns_a_goal_must_suit_its_final_length_too() {
    let tension = Step { mode: Some(Mode::Tension), tension_n: Some(0.08), ..Step::default() };
    let position = Step { mode: Some(Mode::Position), target_m: Some([0.1, 0.0]), ..Step::default() };
    for (length_m, goal, words) in [(1.5, tension, "off the table"), (1.0, position, "beyond the tether")] {
        let mut planner = Planner::new(&load("tension", &[]).bench, ON_THE_TWIN).unwrap();
        let winding = Step { length_m: Some(length_m), spool_speed_m_s: Some(0.01), ..Step::default() };
        planner.plan(&winding, "", None).unwrap();
        planner.assume([0.0; 2].into(), 1.16);
        assert!(planner.plan(&goal, "", None).unwrap_err().what.contains(words));
    }
}

#[test]
fn the_scale_that_is_offered_fits() {
    let too_large = "duration_s = 17\ntether.attached = false\nscale.preset = 'free-flight'\n[[step]]\nmode = 'orbit'\n\
        orbit_mean_motion_rad_s = 0.00113\nrelease_after_s = 5\norbit_release_position_m = [100, 0]\norbit_release_velocity_m_s = [0, -0.226]";
    // The orbit is 200 m along the track, and the table has 0.1575 m to spare.
    assert!(refusal(too_large, &[]).remedy.contains("scale.length = 1270"), "{}", refusal(too_large, &[]));
    assert!(preflight(&load(too_large, &["scale.length=1270"]), &ON_THE_TWIN).is_ok());
}

#[test]
fn unstable_gains_are_refused_with_a_set_that_is_accepted() {
    let problem = refusal("tension", &["control.tension_pid={kp=8, ki=0.008, kd=6.48}"]);
    assert!(problem.key == "control.tension_pid" && problem.what.contains("rad/s"), "{problem}");
    let offered = problem.remedy.trim_start_matches("use ").split(", or").next().unwrap();
    assert!(
        preflight(&load("tension", &[&format!("control.tension_pid={{{offered}}}")]), &ON_THE_TWIN).is_ok()
    );
}

#[test]
fn an_orbit_too_fast_for_the_lag_is_refused_with_a_lag_that_works() {
    let overrides = ["step[0].controller='pid'", "step[0].mean_motion_rad_s=0.15"];
    let problem = refusal("slow-table", &overrides);
    let lag = problem.remedy.rsplit("work is ").next().unwrap().trim_end_matches(" s");
    assert!(
        preflight(
            &load("slow-table", &[overrides[0], overrides[1], &format!("table.lag_s={lag}")]),
            &ON_THE_TWIN
        )
        .is_ok(),
        "{problem}"
    );
}

#[test]
fn only_the_twin_may_run_unstable_gains() {
    let conditions = Conditions { plant: PlantKind::Emulator, allow_unstable: true, ..ON_THE_TWIN };
    assert!(preflight(&load("tension", &[]), &conditions).is_err());
}

#[test]
fn a_bus_far_slower_than_planned_fails_the_recheck() {
    let (settings, planned) = (load("tension", &[]), Conditions { bus_period_s: 0.02, ..ON_THE_TWIN });
    let approved = preflight(&settings, &planned).unwrap();
    assert_eq!(recheck(&settings, &approved, &Conditions { bus_period_s: 0.03, ..planned }), Ok(()));
    assert!(recheck(&settings, &approved, &Conditions { bus_period_s: 0.25, ..planned }).is_err());
}
