//! The window with a robot on the bridge that publishes no object poses.

use tutelage_bridge::{RobotFile, Safety};
use tutelage_core::{episode::Outcome, state::SceneState};
use tutelage_rounds::cell::Real;
use tutelage_window::{Mode, RealRobot, Stage};

use super::*;
use crate::bridge::{in_namespace, stand_in};

impl Desk {
    fn live(&mut self, steps: usize) {
        for _ in 0..steps {
            std::thread::sleep(STEP);
            self.steps(1);
        }
    }

    fn safety(&self) -> Safety {
        self.get::<RealRobot>().link.safety()
    }

    fn height_m(&self) -> f32 {
        self.get::<SceneState>().tool.translation.z
    }
}

#[test]
#[ignore = "needs a network namespace"]
fn a_person_arms_takes_over_stops_and_marks_and_the_photos_are_trained_on() {
    in_namespace(|sandbox| {
        sandbox.write(
            "robot.toml",
            include_str!("../../robots/panda.toml").replace("\"*\" = \"/objects/{name}/pose\"", ""),
        );
        let _robot = stand_in(sandbox, "nut-assembly");
        let real = Real {
            file: RobotFile::open(sandbox.path("robot.toml").to_str().unwrap()).unwrap(),
            is_dry_run: false,
        };
        let mut desk = Desk::open(Options {
            real: Some(real),
            policy: Some("pretrained-image".into()),
            mode: Some(Mode::Deploy),
            ..options(sandbox)
        });
        let height_m = desk.height_m();
        desk.press(KeyCode::KeyE);
        desk.tap(KeyCode::KeyP);
        desk.live(6);
        assert!(desk.app.episode().steps() == 0 && (desk.height_m() - height_m).abs() < 0.002);

        let arm = |desk: &mut Desk| {
            desk.tap(KeyCode::F5);
            desk.wait_for("arming", |desk| desk.safety() == Safety::Armed);
        };
        arm(&mut desk);
        desk.tap(KeyCode::KeyP);
        desk.live(12);
        desk.release(KeyCode::KeyE);
        desk.live(20);
        desk.tap(KeyCode::Escape);
        desk.live(50);
        assert!(matches!(desk.safety(), Safety::Latched(_)) && desk.get::<Library>().entries.is_empty());
        desk.tap(KeyCode::F8);
        desk.live(1);
        desk.order(Order::Keep);

        arm(&mut desk);
        desk.tap(KeyCode::F6);
        desk.live(2);
        desk.window().focused = false;
        desk.live(2);
        assert!(matches!(desk.safety(), Safety::Latched(reason) if reason.contains("keyboard")));
        assert_eq!(desk.get::<RealRobot>().stage, Stage::Idle);
        desk.close().unwrap();

        let [episode] = &saved(sandbox)[..] else { panic!("one episode is saved") };
        assert_eq!(
            Vec::from_iter(stretches(episode).iter().map(|(control, _)| *control)),
            [Control::Intervention, Control::Robot]
        );
        assert_eq!(episode.outcome, Some(Outcome::Failure));
        sandbox.refuses("train out --out x", &["no object poses", "bc-rnn-image"]);
        sandbox.json("train out --out x --model bc-rnn-image --set updates=1 --set batch=2 --set width=8");
    });
}
