//! Every way of counting gives what plain loops give.

use ndarray::{Array2, s};

use super::count::UnlikePairs;
use super::*;
use crate::geometry::{Boundary, Geometry, Lattice, Neighbours, Region, Size};
use crate::lattice::{Decomposition, DenseLattice, Tile, Window};
use crate::parallel::Comm;
use crate::settings::{EcologyParameters, MeasureSettings, Parameters};
use crate::simd::Kernel;
use crate::testing::{GHOST_COST, assert_frequencies, assert_passes_on_ranks, random_cells};
use crate::world::{Cells, Snapshot};

fn plain_counts(cells: &Array2<u8>, geometry: Geometry, species: usize, reach: usize) -> Counts {
    let (Size { width, height }, states) = (geometry.lattice.size, species + 1);
    let of_species =
        |state| cells.iter().filter(|&&cell| usize::from(cell) == state).count() as u64;
    let (mut pairs, mut unlike) = (vec![0; states * states], vec![UnlikePairs::default(); reach]);
    for ((y, x), &a) in cells.indexed_iter() {
        for (distance, axis) in
            (1..=reach).flat_map(|distance| geometry.axes().map(move |axis| (distance, axis)))
        {
            let (x, y) = if axis == 0 { (x + distance, y) } else { (x, y + distance) };
            if geometry.lattice.boundary == Boundary::Periodic || (x < width && y < height) {
                let b = cells[[y % height, x % width]];
                pairs[usize::from(a.min(b)) * states + usize::from(a.max(b))] +=
                    u64::from(distance == 1);
                unlike[distance - 1].occupied += u64::from(a > 0 && b > 0);
                unlike[distance - 1].unlike += u64::from(a > 0 && b > 0 && a != b);
            }
        }
    }
    let species = (1..states).map(of_species).collect();
    Counts { places: cells.len() as u64, populations: species, pairs, unlike, ..Counts::default() }
}

#[test]
fn tiles_count_the_pairs_of_the_whole_lattice() {
    assert_passes_on_ranks(&[1, 6], |world| {
        let walls = [(771, 131, 3, 3), (401, 197, 7, 70), (9, 5, 1, 12)]
            .map(|case| (case, Boundary::Walls));
        let tori = [(772, 132, 15, 2), (260, 192, 3, 140), (4, 8, 2, 9)]
            .map(|case| (case, Boundary::Periodic));
        for ((width, height, species, reach), boundary) in walls.into_iter().chain(tori) {
            let lattice = Lattice { size: Size::new(width, height), boundary };
            let decomposition = Decomposition::new(lattice, world.size(), GHOST_COST);
            let Some(comm) = world.first_ranks(decomposition.tiles()) else { continue };
            let cells = random_cells(lattice.size, 3, &vec![1; species + 1]);
            let (owned, planes) = (decomposition.region(comm.rank()), species.ilog2() as usize + 1);
            let tile_cells = cells.slice(s![owned.y..owned.bottom(), owned.x..owned.right()]);
            let mut four = Tile::empty(Window::new(lattice, owned), planes);
            let mut two = Tile::empty(Window::of_words(lattice, owned), planes);
            // Ghosts must not count.
            four.planes.iter_mut().chain(&mut two.planes).for_each(|plane| plane.fill(!0));
            four.write(owned.x, owned.y, tile_cells);
            two.write(owned.x, owned.y, tile_cells);
            let neighbours = if species == 15 { Neighbours::Two } else { Neighbours::Four };
            let geometry = Geometry { lattice, neighbours };
            let expected = plain_counts(&cells, geometry, species, reach);
            for (tile, pairs) in [(&four as &dyn Cells, true), (&two, true), (&two, false)] {
                let (needs, snapshot) = (
                    Needs { pairs, unlike_up_to: reach, ..Needs::default() },
                    Snapshot::Lattice(tile),
                );
                let mut counter =
                    TileCounter::new(needs, Some(geometry), expected.places, snapshot, &comm);
                let found = counter.count(snapshot, &expected.populations);
                assert_eq!(found.unlike, expected.unlike, "{lattice:?}");
                assert!(!pairs || found.pairs == expected.pairs, "{lattice:?}");
            }
        }
    });
}

#[test]
fn an_ensemble_counts_each_of_its_runs() {
    for (settings, species) in [
        ("size = '37x11'", 3),
        ("size = 13\nboundary = 'walls'\nspecies = 9", 9),
        ("size = '50x3'\nneighbours = 2", 3),
    ] {
        let parameters: EcologyParameters =
            toml::from_str(&format!("schedule = 'ensemble'\n{settings}")).unwrap();
        let kernel = Kernel::named("auto").unwrap();
        let resolved = Parameters::from(parameters).resolve(kernel, Default::default());
        let scenario = resolved.unwrap().scenario;
        let (together, geometry) =
            (scenario.replica_groups().unwrap(), scenario.geometry().unwrap());
        for runs in [8, 64] {
            let mut ensemble = together.empty_runs(0, runs);
            let random = |run| random_cells(geometry.lattice.size, run, &vec![1; species + 1]);
            let cells = Vec::from_iter((0..runs).map(random));
            for (run, states) in cells.iter().enumerate() {
                ensemble.place(run, 0, 0, states.view());
            }
            let needs = Needs { pairs: true, unlike_up_to: 15, length: true, clusters: true };
            let mut counter = EnsembleCounter::new(needs, geometry, species);
            // The second count must not add to the first.
            (0..2).for_each(|_| counter.count(&*ensemble));
            for (run, states) in cells.into_iter().enumerate() {
                let (plain, dense) =
                    (plain_counts(&states, geometry, species, 15), DenseLattice(states));
                let (snapshot, comm) = (Snapshot::Lattice(&dense), &Comm::single());
                let mut alone =
                    TileCounter::new(needs, Some(geometry), plain.places, snapshot, comm);
                let alone = alone.count(snapshot, &plain.populations);
                assert_eq!(counter.of_run(&*ensemble, run), alone);
                let (clusters, length) = (alone.clusters.clone(), alone.length);
                assert_eq!(*alone, Counts { clusters, length, ..plain });
            }
        }
    }
}

#[test]
fn neighbours_are_counted_alike_in_pieces() {
    for (width, height, boundary, neighbours) in [
        (37, 23, Boundary::Periodic, Neighbours::Four),
        (37, 23, Boundary::Walls, Neighbours::Four),
        (37, 23, Boundary::Periodic, Neighbours::Two),
        (1, 23, Boundary::Periodic, Neighbours::Four),
    ] {
        let size = Size::new(width, height);
        let geometry = Geometry { lattice: Lattice { size, boundary }, neighbours };
        let (cells, mut counter) =
            (random_cells(size, 1, &[1; 4]), NeighbourCounter::new(geometry));
        for part in Region::whole(size).pieces(Size::new(9, 11)) {
            counter.add(part, cells.slice(s![part.y..part.bottom(), part.x..part.right()]));
        }
        assert_eq!(counter.pairs, plain_counts(&cells, geometry, 3, 1).unlike[0], "{geometry:?}");
    }
}

#[test]
fn each_measure_fills_its_fields_alone_and_beside_the_others() {
    let lattice = Lattice { size: Size::new(20, 12), boundary: Boundary::Periodic };
    let geometry = Geometry { lattice, neighbours: Neighbours::Four };
    let dense = DenseLattice(random_cells(lattice.size, 1, &[1; 4]));
    let (plain, snapshot) = (plain_counts(&dense.0, geometry, 3, 1), Snapshot::Lattice(&dense));
    let all = names();
    for names in ALL.iter().map(|measure| measure.name).chain([&*all]) {
        let settings: MeasureSettings =
            toml::from_str(&format!("measure = '{names}'\ncorrelation-range = 1")).unwrap();
        let layout = RowLayout { plan: settings.plan(10).unwrap().unwrap(), species: 3 };
        let (needs, mut row) = (layout.plan.needs(), Vec::new());
        let mut counter =
            TileCounter::new(needs, Some(geometry), plain.places, snapshot, &Comm::single());
        layout.plan.evaluate(counter.count(snapshot, &plain.populations), &mut row);
        assert_eq!(row.len(), layout.width(), "{names}");
        for (field, indices) in layout.fields().filter(|(field, _)| field.is_share) {
            assert!(row[indices].iter().all(|share| (0.0..=1.0).contains(share)), "{}", field.name);
        }
    }
}

#[test]
fn each_stretch_has_one_sample_and_any_of_its_steps_is_as_likely() {
    let every = Every::Sampled { stretch: 7, key: 1 };
    let steps = Vec::from_iter((0..=70_000).filter(|&step| every.has(step)));
    let mut seen = [0; 7];
    for (number, pair) in (0..).zip(steps.windows(2)) {
        assert_eq!((pair[1] - 1) / 7, number);
        assert!((pair[0]..pair[1]).all(|step| every.after(step) == pair[1]));
        assert!((pair[0] + 1..=pair[1]).all(|step| every.before(step) == number + 1));
        seen[pair[1] as usize % 7] += 1;
    }
    assert_eq!((steps[0], steps.len()), (0, 10_001));
    assert_frequencies(&seen, &[1.0; 7]);
}

#[test]
fn log_steps_are_ten_to_a_decade() {
    let steps = Vec::from_iter(Every::Log.through(45));
    assert_eq!(steps, [0, 1, 2, 3, 4, 5, 6, 8, 10, 13, 16, 20, 25, 32, 40, 45]);
    assert!((0..45).all(|step| Every::Log.has(step) == steps.contains(&step)));
    assert_eq!(Vec::from_iter(Every::Steps(0).through(7)), [0, 7]);
    assert_eq!(Vec::from_iter(Every::Steps(3).through(0)), [0]);
}
