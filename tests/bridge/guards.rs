//! What keeps the arm still, and what stops it.

use tutelage_bridge::{Link, Need, Needs, RobotFile, Safety};
use tutelage_core::action::Action;

use super::*;
use crate::support::task;

const EXPERT: &str = "eval nut-assembly --policy expert --episodes 20 --backend ros2 --robot robot.toml";

fn assert_held(cell: &Counterpart) {
    wait_s(0.8);
    let (commands, tool) = (cell.commands(), cell.tool());
    wait_s(0.4);
    assert!(cell.commands() == commands && cell.tool().distance(tool) < 0.002);
}

#[test]
#[ignore = "needs a network namespace, and Python for the counterpart"]
fn each_fault_holds_the_arm_and_latches_until_it_is_armed_again() {
    in_namespace(|sandbox| {
        let mut cell = Counterpart::start(sandbox, "");
        let mut terminal = Terminal::open(sandbox, EXPERT);
        terminal.arm();
        let faults = [
            ("stop key", "stop key"),
            ("interrupt", "Ctrl-C"),
            ("nan", "not a finite number"),
            ("freeze", "older than 100 ms"),
            ("push gripper0_right_right_gripper 60", "force"),
            ("push robot0_link6 400", "strayed"),
            ("restart", "older than 100 ms"),
        ];
        for (fault, reason) in faults {
            terminal.answer("type go", "go");
            wait_s(0.25);
            match fault {
                "stop key" => terminal.process.say(""),
                "interrupt" => terminal.process.signal("INT"),
                "freeze" => cell.process.signal("STOP"),
                "restart" => cell.process.signal("KILL"),
                _ => cell.process.say(fault),
            }
            assert!(terminal.expect("type arm").contains(reason), "{fault}");
            match fault {
                "freeze" => {
                    terminal.process.say("arm");
                    terminal.expect("cannot be armed");
                    terminal.expect("type arm");
                    cell.process.signal("CONT");
                }
                "restart" => cell = Counterpart::start(sandbox, "--seed 1"),
                _ => cell.process.say("push robot0_link6 0"),
            }
            assert_held(&cell);
            terminal.process.say("arm");
        }
        // The new one stands elsewhere, and has had no command that was meant for the old.
        while terminal.expect("ype ").contains("type arm") {
            terminal.process.say("arm");
        }
        assert_eq!(cell.commands(), 0);
        terminal.process.say("go");
        wait_s(3.0);
        let first = &cell.log("arm")[0];
        assert!(point(&first["goal"]).distance(point(&first["tool"])) < 0.041);
        terminal.process.signal("TERM");
        assert_eq!(terminal.finish(sandbox, 1)["stopped"], faults.len() + 1);
    });
}

#[test]
#[ignore = "needs a network namespace, and Python for the counterpart"]
fn the_arm_stops_by_itself_when_tutelage_is_killed_in_mid_motion() {
    in_namespace(|sandbox| {
        let cell = Counterpart::start(sandbox, "");
        let mut terminal = Terminal::open(sandbox, EXPERT);
        terminal.arm();
        terminal.answer("type go", "go");
        wait_s(0.4);
        terminal.process.signal("KILL");
        assert_held(&cell);
        let last = cell.log("arm").pop().unwrap();
        assert!((0.005..0.041).contains(&cell.tool().distance(point(&last["tool"]))), "{last}");
    });
}

#[test]
#[ignore = "needs a network namespace, and Python for the counterpart"]
fn a_panic_holds_the_arm_and_what_is_not_a_number_never_leaves() {
    in_namespace(|sandbox| {
        let (cell, file) = (
            Counterpart::start(sandbox, ""),
            RobotFile::open(sandbox.path("robot.toml").to_str().unwrap()).unwrap(),
        );
        let link =
            Link::connect(file, &task("nut-assembly"), Needs { objects: Need::No, cameras: Need::No }, false)
                .unwrap();
        let (rising, before) = (Action::Pose([0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 0.0]), cell.tool());
        assert!(!link.act(rising));
        link.arm().unwrap();
        assert!(link.act(Action::Pose([f32::NAN; 7])));
        assert_held(&cell);
        assert_eq!((cell.commands(), link.safety()), (1, Safety::Armed));
        assert!(cell.tool().distance(before) < 0.002);

        assert!(link.act(rising) && thread::spawn(|| panic!("on purpose")).join().is_err());
        assert!(
            matches!(link.safety(), Safety::Latched(reason) if reason.contains("crashed"))
                && !link.act(rising)
        );
        assert_held(&cell);
        assert!(cell.tool().distance(before) < 0.01);
    });
}

#[test]
#[ignore = "needs a network namespace, and Python for the counterpart"]
fn nothing_is_sent_unarmed_in_a_dry_run_or_for_a_policy_that_lacks_an_observation() {
    in_namespace(|sandbox| {
        let cell = Counterpart::start(sandbox, "--no-objects");
        sandbox.refuses(EXPERT, &["/objects/nut/pose is silent"]);
        let checked = sandbox.json("check robot.toml");
        let topics = checked["topics"].as_array().unwrap();
        assert!(
            (70.0..130.0).contains(&topics[0]["rate_hz"].as_f64().unwrap())
                && topics[0]["age_ms"].as_f64() < Some(100.0)
        );
        assert_eq!(
            Vec::from_iter(topics.iter().filter_map(|topic| topic["problem"].as_str())),
            ["/objects/nut/pose is silent"]
        );

        sandbox.write_task("horizon = 400", "horizon = 10");
        let random = format!("eval mine.toml --policy random {REAL}");
        let dry_run = Terminal::open(sandbox, &format!("{random} --dry-run"));
        dry_run.expect("would send to /cartesian_impedance_controller/target_pose: position [0.4");
        assert_eq!(dry_run.finish(sandbox, 0)["control_steps"], 10);
        let mut typed_ahead = Terminal::open(sandbox, &random);
        typed_ahead.process.say("go\ngo");
        typed_ahead.expect("type arm");
        drop(typed_ahead.process.0.stdin.take());
        assert!(typed_ahead.finish(sandbox, 1)["error"].as_str().unwrap().contains("operator"));
        assert_eq!(cell.commands(), 0);
    });
}

#[test]
#[ignore = "needs a network namespace, and Python for the counterpart"]
fn a_robot_that_does_not_answer_has_its_silent_topics_named() {
    in_namespace(|sandbox| {
        let error = sandbox.json_with_status(EXPERT, 1)["error"].to_string();
        for words in [
            "10 s",
            "/joint_states is silent",
            "/wrench is silent",
            "nothing listens on /cartesian_impedance_controller/target_pose",
        ] {
            assert!(error.contains(words), "{error}");
        }
    });
}
