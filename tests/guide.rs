//! The guide in docs/tasks.md, followed as it is printed.

use crate::support::Sandbox;

#[test]
fn the_guides_task_is_the_shipped_stack_and_run_learns_it() {
    let blocks = include_str!("../docs/tasks.md").split("```toml").skip(1);
    let sandbox = Sandbox::new();
    for (name, block) in ["blocks-scene.toml", "blocks.toml"].into_iter().zip(blocks) {
        sandbox.write(name, block.split("```").next().unwrap());
    }
    let digest = |task| sandbox.json(&format!("eval {task} --policy expert --episodes 3"))["digest"].clone();
    assert_eq!(digest("blocks.toml"), digest("stack"));
    let run = sandbox.json("run blocks.toml --set rounds=1 --set updates=3000 --set round_episodes=20 --set selection_episodes=20 --set eval_episodes=40");
    assert!(run["rounds"][1]["success_rate"].as_f64().unwrap() >= 0.9, "{run}");
}
