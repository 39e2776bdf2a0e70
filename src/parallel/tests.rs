//! What a communicator promises, checked on every transport, and how a world of threads ends.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use super::{Comm, Mailbox, Progress, StopRequest, team::Team, threads};
use crate::error::Error;
use crate::testing::assert_passes_on_threads;

fn assert_passes_on_every_transport(sizes: &[usize], work: impl Fn(&Comm) + Sync) {
    #[cfg(feature = "mpi")]
    crate::testing::assert_passes_on_mpi(sizes, &work);
    assert_passes_on_threads(sizes, work);
}

#[test]
fn collectives_give_all_ranks_the_same_answers() {
    assert_passes_on_every_transport(&[1, 3], |comm| {
        let (rank, size) = (comm.rank(), comm.size());
        let mut sums = [1, rank as u64];
        comm.all_reduce(&mut sums);
        assert_eq!(sums, [size as u64, (size * (size - 1) / 2) as u64]);
        assert_eq!(comm.all_reduce_wrapping(u64::MAX), (size as u64).wrapping_neg());
        assert_eq!(comm.broadcast("x".repeat(rank + 1)), "x");
        assert_eq!(comm.on_root(|| rank + 7), 7);
        let all = (0..size).map(|rank| [rank, 9]).filter(|_| comm.is_root());
        assert_eq!(comm.gather([rank, 9]), Vec::from_iter(all));

        // The failure of the lowest rank reaches every rank.
        let failure = |rank| Err(Error::failed(format!("rank {rank}")));
        let result = if comm.is_root() { Ok(()) } else { failure(rank) };
        assert_eq!(comm.agree(result), if size > 1 { failure(1) } else { Ok(()) });
        assert_eq!(comm.agree::<_, Error>(Ok(rank)), Ok(rank));
    });
}

#[test]
fn reductions_under_way_are_waited_for_in_any_order() {
    assert_passes_on_every_transport(&[1, 3], |comm| {
        let size = comm.size() as u64;
        let [first, second] = [1, 10].map(|term| comm.start_all_reduce(&[term, 2 * term]));
        let mut between = [100];
        comm.all_reduce(&mut between);
        let sums = if comm.is_root() {
            (first(), second())
        } else {
            let second = second();
            (first(), second)
        };
        assert_eq!(
            (sums, between),
            ((vec![size, 2 * size], vec![10 * size, 20 * size]), [100 * size])
        );
    });
}

/// On a ring of two, both neighbours are one rank, and only their order tells its messages apart.
#[test]
fn shifts_in_both_directions_do_not_mix() {
    assert_passes_on_every_transport(&[1, 2, 3], |comm| {
        let [next, previous] = [1, comm.size() - 1].map(|step| (comm.rank() + step) % comm.size());
        let message = |rank: usize, direction: u64| vec![10 * rank as u64 + direction; 20_000];
        let ([down, up], mut has_worked) = ([1, 2].map(|way| message(comm.rank(), way)), false);
        let [mut from_above, mut from_below] = [(); 2].map(|()| vec![0; 20_000]);
        let shifts = [
            ((Some(next), &down[..]), (Some(previous), &mut from_above[..])),
            ((Some(previous), &up[..]), (Some(next), &mut from_below[..])),
        ];
        comm.shift_while(shifts, |_| has_worked = true);
        assert!(has_worked && from_above == message(previous, 1) && from_below == message(next, 2));
    });
}

#[test]
fn a_team_keeps_its_data_across_a_rest_and_passes_on_a_panic() {
    let mut team = Team::<u64>::new(3);
    let add_ranks = |comm: &Comm, total: &mut u64| {
        *total += comm.all_reduce_wrapping(comm.rank() as u64) + comm.rank() as u64;
    };
    for _ in 0..2 {
        team.rest();
        team.wake().unwrap();
        team.work(add_ranks, add_ranks);
    }
    assert_eq!(Vec::from_iter(team.iter().copied()), [6, 8, 10]);
    let fail = |comm: &Comm, _: &mut u64| match comm.rank() {
        2 => panic!("on purpose"),
        _ => comm.all_reduce(&mut [0]),
    };
    let panic = catch_unwind(AssertUnwindSafe(|| team.work(fail, fail))).unwrap_err();
    assert_eq!(panic.downcast_ref(), Some(&"on purpose"));
}

#[test]
fn the_parts_of_a_split_keep_their_order_and_their_messages_apart() {
    assert_passes_on_every_transport(&[5], |world| {
        let rank = world.rank();
        assert_eq!(world.first_ranks(2).map(|pair| pair.size()), (rank < 2).then_some(2));
        assert!(!world.has_several_nodes());
        let [first, second] = [(); 2].map(|()| world.split(Some(rank % 2)).unwrap());
        assert_eq!((first.rank(), first.size()), (rank / 2, 3 - rank % 2));
        assert_eq!(world.root_of(&first), rank % 2);
        let mut sum = [rank as u64];
        first.first_ranks(2).inspect(|pair| pair.all_reduce(&mut sum));
        assert_eq!(sum, [[2, 4, 2, 4, 4][rank]]);

        // The two have the same ranks, and their messages are received in the other order.
        if first.is_root() {
            let sends = [Mailbox(&first).start_send(1, &[1]), Mailbox(&second).start_send(1, &[2])];
            sends.into_iter().for_each(|wait| wait());
        } else if first.rank() == 1 {
            let receive = |part| Mailbox::wait_for(|| Mailbox(part).try_receive());
            assert_eq!([&second, &first].map(receive), [(0, vec![2]), (0, vec![1])]);
        }
    });
}

#[test]
fn recognisable_values_reach_the_right_ranks() {
    assert_passes_on_every_transport(&[1, 3], |comm| {
        let (rank, size) = (comm.rank(), comm.size());
        let (next, previous) = ((rank + 1) % size, (rank + size - 1) % size);
        let mut received = [u64::MAX];
        comm.send_receive((Some(next), &[rank as u64]), (Some(previous), &mut received));
        assert_eq!(received, [previous as u64]);

        // Along a line, the first rank has no sender and the last no receiver.
        let (to, mut received) = (Some(next).filter(|&next| next > 0), [0]);
        comm.send_receive((to, &[rank as u64 + 1]), (rank.checked_sub(1), &mut received));
        assert_eq!(received, [rank as u64]);

        // Rank `from` sends rank `to` as many words as `to`, each made of their two numbers.
        let words = |from: usize, to: usize| vec![(10 * from + to) as u64; to];
        let peers = Vec::from_iter((0..size).filter(|&peer| peer != rank));
        let outgoing = Vec::from_iter(peers.iter().map(|&to| words(rank, to)));
        // With the calls for progress, some receives are posted during the work and others after it.
        for calls in [0, 1000] {
            let mut incoming = vec![vec![99]; peers.len()];
            let work = |progress: Progress| (0..calls).for_each(|_| progress());
            comm.exchange_with_neighbours(&peers, &outgoing, &mut incoming, work);
            assert_eq!(incoming, Vec::from_iter(peers.iter().map(|&from| words(from, rank))));
        }

        let mut received = Vec::new();
        let batches = (0..=rank as u8).map(|number| vec![rank as u8, number]);
        comm.stream_to_root(batches, |batch| received.push(batch.to_vec()));
        received.sort();
        let all = (0..size as u8).flat_map(|rank| (0..=rank).map(move |n| vec![rank, n]));
        assert_eq!(received, all.filter(|_| comm.is_root()).collect::<Vec<_>>());

        if comm.is_root() {
            for to in 1..size {
                for bytes in [&[to as u8][..], &[7, 7], &[]] {
                    comm.send_from_root(to, bytes);
                }
            }
        } else {
            let received = Vec::from_iter(std::iter::from_fn(|| comm.receive_from_root()));
            assert_eq!(received, [vec![rank as u8], vec![7, 7]]);
        }
    });
}

#[test]
fn records_reach_their_ranks_in_one_hop_or_several() {
    assert_passes_on_every_transport(&[1, 3, 11], |comm| {
        let records =
            |from: usize, to: usize| vec![[from as u64, to as u64, 7, 9]; (from + to) % 3];
        let addressed = |to| records(comm.rank(), to).into_iter().map(move |record| (to, record));
        let mut received = comm.all_to_all((0..comm.size()).flat_map(addressed).collect());
        received.sort();
        let expected = (0..comm.size()).flat_map(|from| records(from, comm.rank()));
        assert_eq!(received, Vec::from_iter(expected));
    });
}

#[test]
fn the_root_finds_mail_in_order_and_a_stop_request_from_inside_a_barrier() {
    assert_passes_on_every_transport(&[3], |comm| {
        let (mailbox, stop_request) = (Mailbox(comm), StopRequest::new(comm));
        assert!(mailbox.try_receive().is_none() && !stop_request.has_arrived());
        comm.barrier();
        if comm.is_root() {
            let mut mail = [(); 6].map(|()| Mailbox::wait_for(|| mailbox.try_receive()));
            mail.sort_by_key(|&(sender, _)| sender);
            let sent = |sender| (0..3).map(move |length| (sender, vec![5; length]));
            assert_eq!(Vec::from(mail), Vec::from_iter((1..3).flat_map(sent)));
            // It is sent only if the barrier holds rank 2 until the root has come.
            Mailbox::wait_for(|| stop_request.has_arrived().then_some(()));
        } else {
            (0..3).for_each(|length| mailbox.send(0, &vec![5; length]));
        }
        comm.barrier_with(|| stop_request.send_if(comm.rank() == 2));
        stop_request.complete();
    });
}

#[test]
fn a_thread_makes_no_batch_until_the_root_has_taken_its_last() {
    let has_made_second = AtomicBool::new(false);
    assert_passes_on_threads(&[2], |comm| {
        let batches = (0..2).map(|number| {
            has_made_second.fetch_or(number == 1, Ordering::Relaxed);
            vec![number]
        });
        if comm.is_root() {
            std::thread::sleep(Duration::from_millis(50));
            assert!(!has_made_second.load(Ordering::Relaxed));
        }
        comm.stream_to_root(batches, |_| {});
    });
}

/// The message of the panic that ends a world of five threads.
fn panic_of(work: impl Fn(&Comm) + Sync, meanwhile: impl FnMut()) -> &'static str {
    let world = AssertUnwindSafe(|| threads::with_world(5, work, meanwhile));
    *catch_unwind(world).expect_err("it must panic").downcast().expect("it has a message")
}

#[test]
fn a_panic_on_one_thread_ends_the_others_however_they_wait() {
    let work = |world: &Comm| {
        let part = world.split(Some(world.rank() / 3)).unwrap();
        match world.rank() {
            0 => world.barrier(),
            1 => part.all_reduce(&mut [0]),
            2 => drop(Mailbox::wait_for(|| Mailbox(world).try_receive())),
            3 => part.send_from_root(1, &[1]),
            _ => {
                std::thread::sleep(Duration::from_millis(20));
                panic!("on purpose")
            }
        }
    };
    assert_eq!(panic_of(work, || {}), "on purpose");
}

#[test]
fn a_panic_of_the_watching_thread_ends_a_deadlock() {
    let deadlock = |world: &Comm| {
        world.send_receive((None, &[]), (Some((world.rank() + 1) % 5), &mut []));
    };
    assert_eq!(panic_of(deadlock, || panic!("out of time")), "out of time");
}
