//! robosuite's gripper: a target that ramps open or shut, and a force-limited spring towards it.

use tutelage_core::robot::Robot;

pub struct Gripper {
    target_m: f32,
    pub closing: bool,
}

impl Gripper {
    pub fn new(finger_m: f32) -> Self {
        Self { target_m: finger_m, closing: false }
    }

    /// Only the command's sign counts, and zero holds the target.
    pub fn aim(&mut self, robot: &Robot, command: f32) {
        if command != 0.0 {
            let [shut, open] = robot.fingers[0].limits;
            let stride = (open - shut) / robot.finger_drive.stroke_steps as f32;
            self.target_m = (self.target_m - command.signum() * stride).clamp(shut, open);
            self.closing = command > 0.0;
        }
    }

    /// The opening force on each finger, less what dry friction takes.
    pub fn force_n(&self, robot: &Robot, finger_m: f32) -> f32 {
        let finger = &robot.fingers[0];
        let drive = (robot.finger_drive.stiffness_n_m * (self.target_m - finger_m))
            .clamp(-finger.effort, finger.effort);
        drive - drive.clamp(-finger.dry_friction, finger.dry_friction)
    }
}
