//! Every way of counting gives what plain loops give.

use ndarray::{Array2, s};

use super::count::{Clusters, UnlikePairs};
use super::*;
use crate::geometry::{Boundary, Geometry, Lattice, Neighbours, Region, Size};
use crate::kinetics::tests::{BOUNDARIES, Case, cubic, geometry, picks, process_of, with_gaps};
use crate::kinetics::{EventTable, Schedule};
use crate::lattice::{Decomposition, DenseLattice, Tile, Window};
use crate::parallel::Comm;
use crate::settings::{EcologyParameters, MeasureSettings, Parameters};
use crate::simd::Kernel;
use crate::testing::{
    GHOST_COST, assert_frequencies, assert_passes_on_ranks, part_of, random_cells, states_of,
};
use crate::world::{Cells, Snapshot};

fn plain_counts(cells: &Array2<u8>, geometry: Geometry, species: usize, reach: usize) -> Counts {
    let (Size { width, height, .. }, states) = (geometry.lattice.size, species + 1);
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
            let geometry = Geometry::new(lattice, neighbours);
            let expected = plain_counts(&cells, geometry, species, reach);
            for (tile, pairs) in [(&four as &dyn Cells, true), (&two, true), (&two, false)] {
                let (needs, snapshot) = (
                    Needs { pairs, unlike_up_to: reach, ..Needs::default() },
                    Snapshot::Lattice(tile),
                );
                let mut counter =
                    TileCounter::new(needs, Some(geometry), None, expected.places, snapshot, &comm);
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
                ensemble.place(run, Region::whole(geometry.lattice.size), states_of(states));
            }
            let needs = Needs {
                pairs: true,
                bonds: false,
                unlike_up_to: 15,
                pairs_up_to: 0,
                length: true,
                clusters: true,
            };
            let mut counter = EnsembleCounter::new(needs, geometry, None, species);
            // The second count must not add to the first.
            (0..2).for_each(|_| counter.count(&*ensemble));
            for (run, states) in cells.into_iter().enumerate() {
                let (plain, dense) =
                    (plain_counts(&states, geometry, species, 15), DenseLattice::of(&states));
                let (snapshot, comm) = (Snapshot::Lattice(&dense), &Comm::single());
                let mut alone =
                    TileCounter::new(needs, Some(geometry), None, plain.places, snapshot, comm);
                let alone = alone.count(snapshot, &plain.populations);
                assert_eq!(counter.of_run(&*ensemble, run), alone);
                let (clusters, length) = (alone.clusters.clone(), alone.length);
                assert_eq!(*alone, Counts { clusters, length, ..plain });
            }
        }
    }
}

/// The pairs of states on all bonds, and the clusters that a flood fill finds.
fn plain_bonds(case: &Case, cells: &[u8]) -> (Vec<u64>, Vec<Clusters>) {
    let (geometry, graph, habitat) =
        (case.system.geometry.measured(), case.system.topology.graph(0), case.habitat());
    let around = |site| picks(geometry, graph.as_ref(), site).into_iter().flatten();
    let (mut pairs, mut clusters, mut left) =
        (vec![0; 16], vec![Clusters::NONE; 3], cells.to_vec());
    for site in (0..cells.len()).filter(|&site| states_of(&habitat)[site] == 1) {
        for other in around(site).filter(|&other| other > site) {
            pairs
                [usize::from(4 * cells[site].min(cells[other]) + cells[site].max(cells[other]))] +=
                1;
        }
        let (state, mut front, mut size) = (std::mem::take(&mut left[site]), vec![site], 0);
        while let Some(site) = front.pop().filter(|_| state > 0) {
            size += 1;
            front.extend(
                around(site)
                    .filter(|&other| left[other] == state && std::mem::take(&mut left[other]) > 0),
            );
        }
        if state > 0 {
            clusters[usize::from(state) - 1].add(size);
        }
    }
    (pairs, clusters)
}

fn idle_case(schedule: Schedule, geometry: Geometry) -> Case {
    Case::new(schedule, process_of(vec![EventTable::new(4, [])], 1.0), geometry)
}

fn other_lattices(
    [width, height]: [usize; 2],
    edges: [usize; 3],
) -> impl Iterator<Item = Geometry> {
    BOUNDARIES.into_iter().flat_map(move |boundary| {
        let (flat, cube) =
            (|kind| geometry(width, height, boundary, kind), |kind| cubic(edges, boundary, kind));
        let wide = Geometry { radius: 2, ..flat(Neighbours::Four) };
        let with_gaps = [flat(Neighbours::Eight), cube(Neighbours::TwentySix)].map(with_gaps);
        [flat(Neighbours::Six), cube(Neighbours::Six), wide].into_iter().chain(with_gaps)
    })
}

#[test]
fn all_worlds_count_their_own_bonds_alone_and_in_an_ensemble() {
    let graph = std::sync::Arc::new(
        crate::graphs::Generator::parse("random:300,3").unwrap().unwrap().draw(1),
    );
    let on_graph =
        idle_case(Schedule::Ensemble, Geometry::of_graph(300, graph.degrees)).on(Some(&graph));
    for case in other_lattices([23, 9], [7, 5, 6])
        .map(|lattice| idle_case(Schedule::Ensemble, lattice))
        .chain([on_graph])
    {
        let (geometry, graph, comm) =
            (case.system.geometry, case.system.topology.graph(0), &Comm::single());
        let (cells, mut ensemble) = (case.random_start(1), case.system.empty_runs(0, 64));
        ensemble.place_habitat(case.whole(), states_of(&case.habitat()));
        ensemble.place(37, case.whole(), states_of(&cells));
        let (model, (pairs, clusters)) =
            (case.placed(1, &cells, comm), plain_bonds(&case, states_of(&cells)));
        let occupied = pairs[4..].iter().sum();
        let bonds = UnlikePairs { occupied, unlike: occupied - pairs[5] - pairs[10] - pairs[15] };
        for has_pairs in [false, true] {
            let unlike_up_to = if graph.is_some() { 0 } else { 3 };
            let needs = Needs {
                pairs: has_pairs,
                bonds: true,
                unlike_up_to,
                pairs_up_to: unlike_up_to.min(2),
                length: false,
                clusters: true,
            };
            let mut counter = EnsembleCounter::new(needs, geometry, graph.clone(), 3);
            counter.count(&*ensemble);
            let together = counter.of_run(&*ensemble, 37);
            let mut alone = TileCounter::new(
                needs,
                Some(geometry),
                graph.clone(),
                together.places,
                model.snapshot(),
                comm,
            );
            assert_eq!(
                alone.count(model.snapshot(), &together.populations),
                together,
                "{geometry:?}"
            );
            assert_eq!((together.bonds, &together.clusters), (bonds, &clusters), "{geometry:?}");
            assert!(!has_pairs || together.pairs == pairs, "{geometry:?}");
        }
    }
}

#[test]
fn the_tiles_of_all_lattices_count_like_the_whole() {
    let needs = Needs {
        pairs: true,
        bonds: true,
        unlike_up_to: 11,
        pairs_up_to: 3,
        length: true,
        clusters: true,
    };
    assert_passes_on_ranks(&[8], |world| {
        for geometry in other_lattices([530, 130], [64, 50, 40]) {
            let decomposition = Decomposition::new(geometry.lattice, world.size(), GHOST_COST);
            let Some(comm) = world.first_ranks(decomposition.tiles()) else { continue };
            // Large domains send the search for the length beyond the nearest tiles.
            let (case, size) = (idle_case(Schedule::Exact, geometry), geometry.lattice.size);
            let mut cells = case.random_start(1);
            for (number, cell) in cells.iter_mut().enumerate().filter(|(_, cell)| **cell > 0) {
                *cell = if number < size.cells() / 2 { 1 } else { 2.max(*cell) };
            }
            let count = |owned, comm: &Comm| {
                let mut window = crate::kinetics::Window::empty(crate::kinetics::Frame {
                    owned,
                    margins: [0; 3],
                });
                window.write_gaps(owned, states_of(&part_of(&case.habitat(), size, owned)));
                window.write(owned, states_of(&part_of(&cells, size, owned)));
                let populations = [1, 2, 3]
                    .map(|state| cells.iter().filter(|&&cell| cell == state).count() as u64);
                let snapshot = Snapshot::Lattice(&window);
                TileCounter::new(needs, Some(geometry), None, 1, snapshot, comm)
                    .count(snapshot, &populations)
                    .clone()
            };
            let whole = count(case.whole(), &Comm::single());
            assert!(
                comm.size() >= 4 && whole.length.unwrap().is_ok_and(|length| length.cells > 11.0),
                "{whole:?}"
            );
            assert_eq!(count(decomposition.region(comm.rank()), &comm), whole, "{geometry:?}");
        }
    });
}

#[test]
fn clusters_are_those_of_a_flood_fill_on_any_tiles() {
    let needs = Needs { clusters: true, ..Needs::default() };
    assert_passes_on_ranks(&[1, 5, 12], |world| {
        let thin = BOUNDARIES.map(|boundary| {
            [
                geometry(1100, 2, boundary, Neighbours::Four),
                geometry(520, 66, boundary, Neighbours::Two),
            ]
        });
        for geometry in other_lattices([770, 130], [64, 40, 33]).chain(thin.into_iter().flatten()) {
            let decomposition = Decomposition::new(geometry.lattice, world.size(), GHOST_COST);
            let Some(comm) = world.first_ranks(decomposition.tiles()) else { continue };
            // One species is near the threshold of percolation, so its clusters wind through many tiles.
            let (case, size) = (idle_case(Schedule::Exact, geometry), geometry.lattice.size);
            let mut cells = case.random_start(2);
            if !size.is_cubic() && geometry.radius == 1 {
                cells.mapv_inplace(|state| state.min(2));
            }
            let owned = decomposition.region(comm.rank());
            let mut window =
                crate::kinetics::Window::empty(crate::kinetics::Frame { owned, margins: [0; 3] });
            window.write_gaps(owned, states_of(&part_of(&case.habitat(), size, owned)));
            window.write(owned, states_of(&part_of(&cells, size, owned)));
            let snapshot = Snapshot::Lattice(&window);
            let mut counter = TileCounter::new(needs, Some(geometry), None, 1, snapshot, &comm);
            let found = &counter.count(snapshot, &[0; 3]).clusters;
            if comm.rank() + 1 == comm.size() {
                assert_eq!(*found, plain_bonds(&case, states_of(&cells)).1, "{geometry:?}");
            }
        }
    });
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
        let geometry = Geometry::new(Lattice { size, boundary }, neighbours);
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
    let geometry = Geometry::new(lattice, Neighbours::Four);
    let cells = random_cells(lattice.size, 1, &[1; 4]);
    let dense = DenseLattice::of(&cells);
    let (plain, snapshot) = (plain_counts(&cells, geometry, 3, 1), Snapshot::Lattice(&dense));
    let all = names();
    for names in ALL.iter().map(|measure| measure.name).chain([&*all]) {
        let settings: MeasureSettings =
            toml::from_str(&format!("measure = '{names}'\ncorrelation-range = 1")).unwrap();
        let layout = RowLayout { plan: settings.plan(10).unwrap().unwrap(), species: 3 };
        let (needs, mut row) = (layout.plan.needs(), Vec::new());
        let mut counter =
            TileCounter::new(needs, Some(geometry), None, plain.places, snapshot, &Comm::single());
        layout.plan.evaluate(counter.count(snapshot, &plain.populations), false, &mut row);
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
