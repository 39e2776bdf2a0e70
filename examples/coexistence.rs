//! Advances an ecology, reads it, and then raises its mobility until a species dies out.
//!
//! `cargo run --release --no-default-features --example coexistence` needs neither MPI nor HDF5.

use rps_hpc::{EcologyParameters, Error, Simulation, Size};

fn main() -> Result<(), Error> {
    let mut parameters = EcologyParameters::default();
    parameters.size = Size::new(64, 64);
    parameters.mobility = 3e-5;
    let mut world = Simulation::new(parameters.clone(), 1)?;
    world.advance(200);

    let cells = world.cells().expect("an ecology is a lattice");
    for row in cells.chunks(parameters.size.width).step_by(2) {
        println!(
            "{}",
            String::from_iter(row.iter().map(|&cell| [' ', '#', 'o', '.'][usize::from(cell)]))
        );
    }
    println!("generation {}: {:?} {:?}", world.step(), world.species(), world.counts());

    parameters.mobility = 2e-3;
    world.set_parameters(parameters)?;
    while !world.counts().contains(&0) {
        world.advance(1);
    }
    println!("at a higher mobility, generation {}: {:?}", world.step(), world.counts());
    Ok(())
}
