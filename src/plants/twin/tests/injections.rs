//! What each injected failure does to the readings and the physics.

use strum::IntoEnumIterator;

use super::*;
use crate::signals::InjectionKind::*;
use crate::signals::{Device, DriveCondition, Injection, InjectionKind};

/// At rest under 0.08 N, with `kind` in force for half a second.
fn suffering(kind: InjectionKind, device: impl Into<Option<Device>>, amount: f64) -> Loop {
    let mut bench = Loop::new(&lossless(), &pulled_start(0.08));
    bench.run(0.1);
    bench.twin.inject(&Injection { kind, device: device.into(), duration_s: Some(0.5), amount });
    bench
}

fn heard(run: &[Readings], device: Device) -> usize {
    let from = |readings: &&Readings| match device {
        Device::Camera => readings.pose.is_some(),
        Device::LoadCell => !readings.loads.is_empty(),
        Device::Roll => readings.drives[0].is_some(),
        Device::Pitch => readings.drives[1].is_some(),
        Device::Spool => readings.drives[2].is_some(),
        Device::Inputs => readings.inputs.is_some(),
    };
    run.iter().filter(from).count()
}

fn rejected(run: &[Readings]) -> u32 {
    run.iter().map(|readings| readings.rejected).sum()
}

#[test]
fn a_broken_link_silences_only_its_device_and_only_while_it_lasts() {
    for kind in [Silence, Unplug, Corrupt, Repeat] {
        for &device in kind.devices() {
            let mut bench = suffering(kind, device, 0.0);
            let during = bench.run(0.49);
            assert!(
                Device::iter().all(|any| (heard(&during, any) == 0) == (any == device)),
                "{kind} {device}"
            );
            assert_eq!(rejected(&during) > 0, kind == Corrupt);
            assert!(heard(&bench.run(0.1), device) > 0);
        }
    }
}

#[test]
fn sensors_freeze_spike_shift_and_lag() {
    let settled = |kind, amount| loads_n(&suffering(kind, Device::LoadCell, amount).run(0.5)[3..]);
    let frozen_n = settled(Freeze, 0.0);
    assert_eq!(lowest(&frozen_n), highest(&frozen_n));
    assert_within(1.0, "offset", mean(&settled(Offset, 0.5)), 0.58);
    assert_within(30.0, "noise", deviation(&settled(Noise, 0.1)), 0.1);
    let spiked_m = seen_x_m(&suffering(Spike, Device::Camera, 1.0).run(0.5));
    assert_eq!(spiked_m.iter().filter(|x_m| **x_m > 1.0).count(), 1);
    let delayed = suffering(Delay, Device::Camera, 0.2).run(0.5);
    assert_eq!((heard(&delayed[4..22], Device::Camera), heard(&delayed[30..], Device::Camera)), (0, 12));
}

#[test]
fn sensors_report_their_own_troubles() {
    let lost = suffering(Lose, Device::Camera, 0.0).run(0.4);
    assert!(heard(&lost, Device::Camera) > 0 && seen_x_m(&lost).is_empty());
    for (kind, report, lasts) in
        [(Overload, Load::Overload, 32), (NotFinite, Load::NotFinite, 32), (Restart, Load::Restarted, 1)]
    {
        let run = suffering(kind, Device::LoadCell, 0.0).run(0.4);
        assert_eq!(
            run.iter().flat_map(|readings| &readings.loads).filter(|load| load.value == report).count(),
            lasts
        );
        assert!(loads_n(&run).iter().all(|load_n| load_n.abs() < 0.01), "a restart tares under load");
    }
}

#[test]
fn a_late_reply_costs_one_sample() {
    let run = suffering(LateReply, Device::Roll, 0.2).run(0.4);
    assert_eq!((heard(&run, Device::Roll), rejected(&run)), (39, 1));
}

#[test]
fn a_failed_leg_stays_put_while_the_other_obeys() {
    use DriveCondition::{Ready, Unhomed};
    for (kind, condition) in [(Alarm, DriveCondition::Alarm(1)), (Restart, Unhomed), (Stall, Ready)] {
        let mut bench = suffering(kind, Device::Roll, 0.0);
        bench.tilt_to([0.2, 0.2]);
        let readings = bench.after(0.2);
        assert_eq!(readings.tilt.unwrap().value, Tilt::from_degrees([0.0, 0.2]), "{kind}");
        assert_eq!(readings.drives[0].unwrap().value, condition);
        bench.twin.clear_alarms();
        assert_eq!(bench.after(0.01).drives[0].unwrap().value, Ready);
    }
    let mut bench = suffering(Silence, Device::Roll, 0.0);
    bench.tilt_to([0.2, 0.2]);
    assert_eq!(bench.after(0.6).tilt.unwrap().value, Tilt::from_degrees([0.0, 0.2]));
}

#[test]
fn a_reversed_leg_reports_the_right_tilt_and_gives_the_wrong_one() {
    let mut bench = suffering(Reverse, Device::Roll, 0.0);
    bench.tilt_to([0.5, PULL_DEG]);
    assert_eq!(bench.after(0.4).tilt.unwrap().value, Tilt::from_degrees([0.5, PULL_DEG]));
    assert!(bench.velocity_m_s().y > 0.01);
}

#[test]
fn a_cut_tether_frees_the_floater_and_leaves_the_load_cell_the_tethers_weight() {
    let mut bench = suffering(CutTether, None, 0.0);
    bench.run(1.0);
    assert_within(0.2, "speed", bench.velocity_m_s().x, 0.08);
    for _ in 0..500 {
        bench.run(0.01);
        assert!(bench.twin.truth().unwrap().tension_n < 0.01);
    }
}

#[test]
fn the_floater_is_pushed_snagged_or_grounded() {
    assert_within(0.1, "push", suffering(Push, None, -0.05).velocity_m_s().x, -0.05);
    for kind in [Snag, AirLoss] {
        let mut bench = suffering(kind, None, 0.0);
        bench.tilt_to([1.0, 0.0]);
        assert_eq!(bench.after(0.4).inputs.unwrap().value.air_low, kind == AirLoss);
        assert_eq!(bench.velocity_m_s(), Vec2::zeros());
        bench.run(0.2);
        assert!(bench.velocity_m_s().y < -0.01);
    }
    assert!(suffering(EmergencyStop, None, 0.0).after(0.01).inputs.unwrap().value.emergency_stop);
}

#[test]
fn divergence_is_named_and_never_reaches_the_readings() {
    let mut bench = suffering(Diverge, None, 0.0);
    bench.tilt_to([0.0, 0.0]);
    let run = bench.run(1.0);
    assert!(run.iter().all(|readings| readings.twin_diverged));
    assert!(seen_x_m(&run).iter().chain(&loads_n(&run)).all(|value| value.is_finite()));
    assert_eq!((run[99].tilt.unwrap().value, bench.twin.truth()), (Tilt::LEVEL, None));
}
