//! Doing the task through the bridge.

use tutelage_bridge::{Link, Need, Needs, RobotFile};
use tutelage_camera::Picture;
use tutelage_core::{
    action::Action, episode::Control, frame::turn_between, start::Start, state::SceneState, step::Stepping,
};
use tutelage_memory::read_all;
use tutelage_rounds::driver::simulator;

use super::*;
use crate::support::{start, task};

#[test]
#[ignore = "needs a network namespace, and Python for the counterpart"]
fn the_expert_puts_robosuites_nut_on_its_peg() {
    in_namespace(|sandbox| {
        let mut cell = Counterpart::start(sandbox, "");
        let mut terminal =
            Terminal::open(sandbox, &format!("eval nut-assembly --policy expert --episodes 2 {REAL}"));
        terminal.arm();
        for _ in 0..2 {
            terminal.go_home_and_start(|| cell.process.say("lay-out"));
            terminal.expect("Episode");
            // By robosuite's own measure of success.
            let nut = point(&cell.log("state").pop().unwrap()["nut"]);
            assert!((nut.x - 0.23).abs() < 0.03 && (nut.y - 0.1).abs() < 0.03 && nut.z < 0.87, "{nut}");
        }
        assert_eq!(terminal.finish(sandbox, 0)["successes"], 2);
        assert!(
            cell.log("arm")
                .iter()
                .all(|command| point(&command["goal"]).distance(point(&command["tool"])) < 0.05)
        );
    });
}

#[test]
#[ignore = "needs a network namespace, and Python for the counterpart"]
fn a_takeover_is_recorded_with_its_photos_and_trained_on() {
    in_namespace(|sandbox| {
        sandbox.json("collect nut-assembly --out drawn --episodes 1");
        sandbox.json("train drawn --out poor.safetensors --set updates=1");
        let _cell = Counterpart::start(sandbox, "");
        let mut terminal = Terminal::open(
            sandbox,
            &format!("collect nut-assembly --out real --episodes 1 --policy poor.safetensors {REAL}"),
        );
        terminal.arm();
        terminal.answer("type go", "go");
        wait_s(8.0);
        terminal.process.say("");
        assert!(terminal.finish(sandbox, 0)["takeovers"].as_u64() > Some(0));

        let recording = read_all(&sandbox.path("real")).unwrap().remove(0);
        let episode = &recording.episode;
        assert!(recording.header.robot.is_some() && episode.photos.len() == episode.steps());
        assert!(episode.steps_under(Control::Intervention) > 20);
        // One came raw in blue, green, red with padded lines, and one as a JPEG. Both were wider than high.
        for Picture { side_px, colour, .. } in episode.photos[0].iter().map(|photo| Picture::of_photo(photo))
        {
            let brightest =
                |x: usize, y: usize| (0..3).max_by_key(|&channel| colour[y * side_px + x][channel]).unwrap();
            assert_eq!(
                (side_px, [brightest(2, 2), brightest(81, 2), brightest(2, 81), brightest(81, 81)]),
                (84, [0, 0, 1, 1])
            );
        }
        for (out, method) in [("weighted", "sirius"), ("plain", "bc")] {
            sandbox.json(&format!(
                "train real --from poor.safetensors --out {out} --method {method} --set updates=200"
            ));
        }
        assert!(sandbox.read("weighted") != sandbox.read("plain"));
        assert!(
            sandbox.json("replay real --video real.gif")["episodes"][0]["tool_rmse_m"].as_f64() < Some(0.1)
        );
    });
}

/// The same actions, open loop, on the simulated arm and through each kind of controller.
#[test]
#[ignore = "needs a network namespace, and Python for the counterpart"]
fn an_action_moves_the_real_tool_as_far_as_the_simulated_one() {
    in_namespace(|sandbox| {
        let by_joints = ROBOT
            .replace("\"pose\"", "\"trajectory\"")
            .replace("/cartesian_impedance_controller/target_pose", "/arm/joint_trajectory")
            .replace("pose = \"/franka_robot_state_broadcaster/current_pose\"", "")
            .replace("lead_s = 0.14", "lead_s = 0.11");
        sandbox.write("joints.toml", by_joints);
        for name in ["robot.toml", "joints.toml"] {
            let (_cell, task) = (Counterpart::start(sandbox, ""), task("nut-assembly"));
            let file = RobotFile::open(sandbox.path(name).to_str().unwrap()).unwrap();
            let link =
                Link::connect(file, &task, Needs { objects: Need::No, cameras: Need::No }, false).unwrap();
            let (mut real, mut app) = (SceneState::default(), simulator(&task));
            link.arm().unwrap();
            link.describe(&mut real);
            app.reset(Start { joints_rad: real.joints_rad.clone(), ..start(&task, 0) });
            let (first, mut worst, mut furthest) = (real.tool, [0.0f32; 2], [0.0f32; 2]);
            for step in 0..80 {
                let (sin, cos) = (step as f32 * std::f32::consts::TAU / 80.0).sin_cos();
                let action = Action::Pose([0.4 * sin, 0.5 * cos, 0.4 * sin, 0.0, 0.0, 0.2 * sin, 0.0]);
                link.await_step();
                link.describe(&mut real);
                for (most, other) in [(&mut worst, app.state().tool), (&mut furthest, first)] {
                    *most = [
                        most[0].max(real.tool.translation.distance(other.translation)),
                        most[1].max(turn_between(real.tool.rotation, other.rotation).length()),
                    ];
                }
                assert!(link.act(action), "{:?}", link.safety());
                app.step_with(action);
            }
            println!("{name}: apart by at most {worst:?} (m, rad) on a path that reaches {furthest:?}");
            assert!(furthest[0] > 0.15 && (0..2).all(|i| worst[i] < 0.15 * furthest[i]));
        }
    });
}
