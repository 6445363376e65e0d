//! The scripted expert finishes from the start and from trouble.

use bevy::math::Vec3;
use rand::RngExt;
use tutelage_core::{action::GRIPPER_OPEN, seed::Rng, step::Stepping};

use crate::support::{Bench, Sandbox, staged_tasks, start};

/// docs/tasks.md has the rates, which `--nocapture` prints. The floors here only catch a decline.
fn trials() -> u64 {
    std::env::var("TRIALS").map_or(40, |count| count.parse().unwrap())
}

/// Asserts how often the expert still succeeds, within the horizon, after trouble in mid-episode.
fn assert_recovers(name: &str, least: impl Fn(&str) -> f64, trouble: impl Fn(&mut Bench, &mut Rng)) {
    let rates = staged_tasks().map(|task| {
        let successes = (0..trials()).filter(|&number| {
            let start = start(&task, number);
            let mut rng = start.seed.rng("trouble");
            let mut bench = Bench::new(&task, start);
            let (job, delay) = (rng.random_range(0..task.jobs.len()), rng.random_range(0..50));
            bench.expert_until(|bench| bench.stage() > 3 * job);
            let struck_at = bench.app.episode().steps() + delay;
            bench.expert_until(|bench| {
                bench.app.episode().steps() >= struck_at || bench.stage() > 3 * job + 1
            });
            trouble(&mut bench, &mut rng);
            bench.expert_until(|bench| bench.app.episode().outcome.is_some());
            bench.app.episode().succeeded()
        });
        (task.name.clone(), successes.count() as f64 / trials() as f64)
    });
    let rates: Vec<_> = rates.collect();
    println!("{name}: {rates:?}");
    assert!(rates.iter().all(|(task, rate)| *rate >= least(task)), "{rates:?}");
}

#[test]
fn it_succeeds_on_98_percent_of_200_seeds_of_every_staged_task() {
    for task in staged_tasks() {
        Sandbox::new().json(&format!("eval {} --policy expert --episodes 200 --min-success 0.98", task.name));
    }
}

#[test]
fn it_succeeds_on_99_percent_of_500_nut_assembly_seeds() {
    Sandbox::new().json("eval nut-assembly --policy expert --episodes 500 --min-success 0.99");
}

#[test]
fn it_regrasps_a_dropped_part() {
    assert_recovers("drop", |_| 0.8, |bench, _| bench.push(Vec3::ZERO, GRIPPER_OPEN, 15));
}

#[test]
fn it_carries_on_after_a_three_centimetre_shove() {
    assert_recovers(
        "shove",
        |_| 0.9,
        |bench, rng| {
            let before = bench.state().tool.translation;
            let bearing = rng.random_range(0.0..std::f32::consts::TAU);
            bench.simulation().push_hand(Vec3::new(bearing.cos(), bearing.sin(), 0.0) * 80.0);
            for _ in 0..20 {
                if bench.state().tool.translation.distance(before) < 0.03 {
                    bench.push(Vec3::ZERO, 0.0, 1);
                }
            }
            bench.simulation().push_hand(Vec3::ZERO);
        },
    );
}

#[test]
fn it_takes_over_from_a_second_of_flailing() {
    // A known weakness: the pod topples, or the arm is left at a joint's limit and cannot unwind.
    let least = |task: &str| if task == "coffee-pod" { 0.6 } else { 0.7 };
    assert_recovers("flailing", least, |bench, rng| {
        let space = bench.task.action_space;
        for _ in 0..5 {
            let action =
                space.action(|i| if i + 1 < space.size() { rng.random_range(-1.0..1.0) } else { 0.0 });
            (0..4).for_each(|_| bench.app.step_with(action));
        }
    });
}
