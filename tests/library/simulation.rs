//! The public interface. `tests/cli/library.rs` compares it with the command.

use rps_hpc::*;

use crate::support::read;

fn ecology(change: impl FnOnce(&mut EcologyParameters)) -> EcologyParameters {
    let mut parameters = EcologyParameters::default();
    (parameters.size, parameters.exchange) = (Size::new(130, 64), Some(2.0));
    change(&mut parameters);
    parameters
}

fn every_model() -> Vec<Parameters> {
    let grid = |keys: &str| read::<GridParameters>(&format!("size=300x40 {keys}")).into();
    vec![
        grid(""),
        grid("boundary=periodic"),
        grid("schedule=exact"),
        ecology(|_| {}).into(),
        ecology(|parameters| parameters.schedule = Schedule::Exact).into(),
        read::<BotsParameters>("size=90x50 counts=200").into(),
    ]
}

#[test]
fn a_clone_goes_on_alike_on_another_thread() {
    for parameters in every_model() {
        let mut world = Simulation::new(parameters, 1).unwrap();
        world.advance(3);
        let (mut copy, before) = (world.clone(), world.digest());
        let thread = std::thread::spawn(move || {
            copy.advance(4);
            (copy.step(), copy.digest())
        });
        assert_eq!(world.digest(), before);
        world.advance(4);
        assert_ne!(world.digest(), before);
        assert_eq!(thread.join().unwrap(), (7, world.digest()));
    }
}

#[test]
fn threads_change_no_bit_and_a_clone_has_threads_of_its_own() {
    let worlds: [Parameters; 4] = [
        read::<GridParameters>("size=300x200 boundary=periodic").into(),
        read::<EcologyParameters>("size=130x200 exchange=9").into(),
        read::<EcologyParameters>("size=130x300 exchange=1 schedule=exact").into(),
        read::<BotsParameters>("size=1500 counts=30000").into(),
    ];
    for parameters in worlds {
        let mut alone = Simulation::new(parameters, 1).unwrap();
        let mut split = alone.clone();
        split.set_threads(3).unwrap();
        assert!(split.set_threads(0).unwrap_err().to_string().contains("1 to 1024"));
        let mut copy = split.clone();
        std::thread::scope(|scope| {
            for world in [&mut alone, &mut split, &mut copy] {
                scope.spawn(|| world.advance(6));
            }
        });
        for world in [split, copy] {
            assert_eq!((world.digest(), world.counts()), (alone.digest(), alone.counts()));
            assert!(world.cells() == alone.cells() && world.bots() == alone.bots());
        }
    }
}

/// No ghost or other remnant of the old cells may outlast them.
#[test]
fn new_cells_evolve_as_in_a_world_that_never_had_others() {
    for parameters in every_model() {
        let mut world = Simulation::new(parameters.clone(), 1).unwrap();
        let Some(start) = world.cells() else { continue };
        for _ in 0..8 {
            world.advance(1);
            let mut fresh = world.clone();
            fresh.set_cells(&start).unwrap();
            fresh.set_parameters(parameters.clone()).unwrap();
            world.set_cells(&start).unwrap();
            assert_eq!(world.cells().unwrap(), start);
            fresh.advance(1);
            world.advance(1);
            assert_eq!(world.digest(), fresh.digest(), "{world:?}");
        }
    }
}

#[test]
fn the_same_parameters_again_change_no_bit() {
    for parameters in every_model() {
        let [mut whole, mut parts] =
            [1, 1].map(|seed| Simulation::new(parameters.clone(), seed).unwrap());
        whole.advance(6);
        parts.advance(3);
        parts.set_parameters(parameters).unwrap();
        parts.advance(3);
        assert_eq!((parts.digest(), parts.bots()), (whole.digest(), whole.bots()));
    }
}

#[test]
fn new_rates_hold_from_the_next_step() {
    let mut world = Simulation::new(ecology(|_| {}), 1).unwrap();
    world.advance(5);
    let (counts, digest) = (world.counts(), world.digest());
    world
        .set_parameters(ecology(|rates| {
            (rates.selection, rates.reproduction) = (vec![0.0], vec![0.0])
        }))
        .unwrap();
    assert_eq!(world.digest(), digest);
    world.advance(5);
    assert_eq!(world.counts(), counts);
    assert_ne!(world.digest(), digest);
}

#[test]
fn a_bad_parameter_is_named_and_changes_nothing() {
    let mut world = Simulation::new(ecology(|_| {}), 1).unwrap();
    let digest = world.digest();
    for (parameters, phrase) in [
        (
            ecology(|parameters| parameters.size = Size::new(0, 4)),
            "for `size`: a side needs at least 1",
        ),
        (ecology(|parameters| parameters.size = Size::new(usize::MAX, 4)), "for `size`"),
        (
            ecology(|parameters| parameters.size = Size::new(1_000_000_000, 1_000_000_000)),
            "lower `size`",
        ),
        (ecology(|parameters| parameters.size = Size::new(64, 64)), "cannot change"),
        (ecology(|parameters| parameters.species = Some(4)), "cannot change"),
        (ecology(|parameters| parameters.density = Density::new(1, 0)), "for `density`"),
        (ecology(|parameters| parameters.counts = Some(vec![])), "for `counts`"),
        (ecology(|parameters| parameters.counts = Some(vec![u64::MAX])), "`counts`"),
        (ecology(|parameters| parameters.selection = vec![f64::NAN]), "for `selection`"),
        (ecology(|parameters| parameters.selection = vec![]), "`selection` has 0 values"),
        (ecology(|parameters| parameters.accuracy = 0), "for `accuracy`"),
        (
            ecology(|parameters| parameters.dominance = Some(vec![vec![0.0], vec![1.0, 0.0]])),
            "for `dominance`",
        ),
        (ecology(|parameters| parameters.names = Some(vec![])), "`names` has 0"),
    ] {
        let message = world.set_parameters(parameters).unwrap_err().to_string();
        assert!(message.contains(phrase), "{message}");
    }
    assert!(world.set_cells(&[1; 9]).unwrap_err().to_string().contains("8320 cells, not 9"));
    assert!(world.set_cells(&[4; 8320]).unwrap_err().to_string().contains("from 1 to 3"));
    assert_eq!(world.digest(), digest);
}

#[test]
fn serde_reads_parameters_as_a_config_file_has_them() {
    let read = |text| toml::from_str::<EcologyParameters>(text).map_err(|error| error.to_string());
    assert_eq!(read("size = [130, 64]\nexchange = 2\nboundary = 'Torus'"), Ok(ecology(|_| {})));
    assert!(read("sise = 3").unwrap_err().contains("sise"));
    let json = serde_json::to_string(&ecology(|_| {})).unwrap();
    assert_eq!(serde_json::from_str::<EcologyParameters>(&json).unwrap(), ecology(|_| {}));
}
