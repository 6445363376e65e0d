//! The scripted expert finishes from the start and from trouble.

use bevy::math::Vec3;
use rand::RngExt;
use tutelage_core::{action::GRIPPER_OPEN, seed::Rng, step::Stepping};

use crate::support::{Bench, Sandbox, shipped_tasks, start};

const TRIALS: u64 = 50;

/// Asserts that the expert finishes nine times in ten after `trouble` strikes in mid-episode.
fn assert_recovers(trouble: impl Fn(&mut Bench, &mut Rng)) {
    for task in shipped_tasks() {
        let failed = (0..TRIALS).filter(|&number| {
            let start = start(&task, number);
            let mut rng = start.seed.rng("trouble");
            let mut bench = Bench::new(&task, start);
            let (job, delay) = (rng.random_range(0..task.jobs.len()), rng.random_range(0..50));
            bench.expert_until(|bench| bench.stage() > 3 * job);
            let struck_at = bench.app.episode().steps() + delay;
            bench.expert_until(|bench| bench.app.episode().steps() >= struck_at);
            trouble(&mut bench, &mut rng);
            !bench.expert_finishes()
        });
        let failed: Vec<_> = failed.collect();
        println!("{}: {} of {TRIALS} failed", task.name, failed.len());
        assert!(failed.len() as u64 * 10 <= TRIALS, "{}: seeds {failed:?}", task.name);
    }
}

#[test]
fn it_succeeds_on_99_percent_of_500_nut_assembly_seeds() {
    Sandbox::new().json("eval nut-assembly --policy expert --episodes 500 --min-success 0.99");
}

#[test]
fn it_regrasps_a_dropped_part() {
    assert_recovers(|bench, _| bench.push(Vec3::ZERO, GRIPPER_OPEN, 15));
}

#[test]
fn it_carries_on_after_a_three_centimetre_shove() {
    assert_recovers(|bench, rng| {
        let before = bench.state().tool.translation;
        let bearing = rng.random_range(0.0..std::f32::consts::TAU);
        bench.simulation().push_hand(Vec3::new(bearing.cos(), bearing.sin(), 0.0) * 80.0);
        for _ in 0..20 {
            if bench.state().tool.translation.distance(before) < 0.03 {
                bench.push(Vec3::ZERO, 0.0, 1);
            }
        }
        bench.simulation().push_hand(Vec3::ZERO);
    });
}

#[test]
fn it_takes_over_from_two_seconds_of_flailing() {
    assert_recovers(|bench, rng| {
        for _ in 0..10 {
            let action = bench.task.action_space.action(|_| rng.random_range(-1.0..1.0));
            (0..4).for_each(|_| bench.app.step_with(action));
        }
    });
}
