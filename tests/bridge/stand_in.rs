//! Policies that see, through the simulator on the shipped robot files' topics.

use super::*;

#[test]
#[ignore = "needs a network namespace"]
fn the_image_policy_works_with_no_object_poses_and_the_operator_judges() {
    in_namespace(|sandbox| {
        sandbox.write(
            "robot.toml",
            include_str!("../../robots/panda.toml").replace("\"*\" = \"/objects/{name}/pose\"", ""),
        );
        let _robot = stand_in(sandbox, "nut-assembly");
        let mut terminal = Terminal::open(
            sandbox,
            &format!("eval nut-assembly --policy pretrained-image --episodes 1 {REAL}"),
        );
        terminal.arm();
        terminal.answer("type go", "go");
        wait_s(14.0);
        terminal.process.say("");
        terminal.answer("Did it succeed", "YES");
        assert_eq!(terminal.finish(sandbox, 0)["results"][0]["outcome"], "success");

        // With the stand-in's poses to judge by, the nut is indeed on its peg.
        let mut terminal = Terminal::open(
            sandbox,
            "eval nut-assembly --policy expert --episodes 1 --backend ros2 --robot panda",
        );
        terminal.arm();
        terminal.answer("type go", "go");
        assert!(terminal.finish(sandbox, 0)["control_steps"].as_u64() < Some(10));
    });
}

#[test]
#[ignore = "needs a network namespace"]
fn a_ur5_picks_up_the_cup_that_it_is_told_to() {
    // Nothing can be downloaded inside.
    tutelage_language::ENCODER.get().unwrap();
    in_namespace(|sandbox| {
        let _robot = stand_in(sandbox, "pour --objects red_cup,small_round_blue_bowl");
        let mut terminal = Terminal::open(sandbox, "tell --backend ros2 --robot ur5");
        terminal.arm();
        terminal.answer("type go", "go");
        terminal.answer("Give a command", "pick up the red cup");
        terminal.expect("Picking up the red cup");
        terminal.answer("Did it succeed", "yes");
        // It tells by its fingers that it has the cup.
        terminal.answer("Give a command", "pick up the red cup");
        terminal.expect("holding a cup already");
        terminal.answer("Give a command", "quit");
        assert_eq!(terminal.finish(sandbox, 0)["commands"][0]["outcome"], "done");
    });
}
