//! The bench as built, and what the twin refuses.

use super::*;
use crate::settings::{Material, Problem};

fn refusal(bench: &Bench, start: &Start) -> Problem {
    Twin::new(bench, start, 1).unwrap_err()
}

#[test]
fn keys_under_twin_change_the_built_bench_and_nothing_else() {
    let bench = with_twin("tether.length_m = 1.155\nfloater.mass_kg = 2\ncamera.delay_s = 0.05");
    let mut expected = bench.clone();
    (expected.tether.length_m, expected.floater.mass_kg, expected.camera.model.delay_s) = (1.155, 2.0, 0.05);
    assert_eq!(bench.describing(&bench.as_built().unwrap()), expected);
    assert_eq!(expected.as_built(), bench.as_built());
    assert_eq!(toml::from_str(&toml::to_string(&bench).unwrap()), Ok(bench));
}

#[test]
fn a_material_replaces_the_built_in_figures_and_yields_to_stated_ones() {
    let figures = |bench: &Bench| {
        let tether = bench.as_built().unwrap().tether;
        (tether.youngs_modulus_pa, tether.density_kg_m3)
    };
    let mut bench = lossless();
    bench.tether.make_of(Material::Kevlar);
    assert_eq!(figures(&bench), (112.4e9, 1440.0));
    assert_within(0.01, "EA", bench.tether.axial_rigidity_n(), RIGIDITY_N * 112.4 / 4.8);
    assert_within(0.02, "weight", bench.tether.line_density_kg_m(), LINE_DENSITY_KG_M * 1440.0 / 1540.0);
    bench.tether.youngs_modulus_pa = 100e9;
    assert_eq!(figures(&bench), (100e9, 1440.0));
    bench.twin = with_twin("tether.material = 'spectra'").twin;
    assert_eq!(figures(&bench), (117e9, 970.0));
    bench.twin = with_twin("tether = { material = 'zylon', density_kg_m3 = 1540 }").twin;
    assert_eq!(figures(&bench), (270e9, 1540.0));
}

#[test]
fn a_step_that_is_too_long_is_refused_with_one_that_works() {
    for keys in [
        "step_s = 0.02",
        "tether.material = 'zylon'\nfloater.mass_kg = 0.01",
        "tether = { damping_ratio = 2, material = 'kevlar' }",
        "table.rail_stiffness_n_m = 1e7",
        "tether = { diameter_m = 0.02, youngs_modulus_pa = 1e6 }\nfloater.mass_kg = 0.02",
        "floater = { attachment_m = [-0.001, 0], inertia_kg_m2 = 1e-9 }",
    ] {
        let mut bench = with_twin(keys);
        let problem = refusal(&bench, &Start::default());
        assert_eq!(problem.key, "twin.step_s", "{keys}");
        bench.twin.step_s = problem.remedy.split(' ').find_map(|word| word.parse().ok()).unwrap();
        let speeds_m_s = OpenLoop::coasting(&bench, [0.14, 0.0], [0.1, 0.1])
            .trace(2.5, |physics| physics.mechanics.state().velocity_m_s.norm());
        // The heavy rope really does drag its light floater along this fast.
        assert!(speeds_m_s.iter().all(|speed_m_s| *speed_m_s < 3.0), "{keys}");
    }
}

#[test]
fn a_bench_that_cannot_be_built_is_refused_by_its_key() {
    for (keys, key) in [
        ("tether.length_m = 4", "twin.tether.length_m"),
        ("floater.diameter_m = 0.5", "twin.floater.diameter_m"),
        ("floater.height_m = 0.1", "twin.floater.height_m"),
        ("floater.mass_kg = 'heavy'", "twin.floater"),
    ] {
        assert_eq!(refusal(&with_twin(keys), &Start::default()).key, key);
    }
    let off_the_table = Start { position_m: [0.0, 0.17], ..Start::default() };
    assert_eq!(refusal(&lossless(), &off_the_table).key, "start.position_m");
}
