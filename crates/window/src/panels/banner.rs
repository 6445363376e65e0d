//! Who has control: in words, by a sign, and by stripes around the view when the person has it or is called.

use bevy_egui::egui::{Align2, Color32, Rect, RichText, Ui};
use tutelage_bridge::Safety;
use tutelage_core::{
    episode::{Control, Outcome},
    step::Alarm,
};

use super::{Desk, theme::*};
use crate::{Mode, Phase, RealRobot, Stage, policies::label};

const BORDER: f32 = 7.0;

pub struct Status {
    sign: &'static str,
    pub headline: String,
    hint: String,
    colour: Color32,
    is_alarm: bool,
}

impl Status {
    fn new(sign: &'static str, colour: Color32, headline: &str, hint: &str) -> Self {
        Self { sign, headline: headline.into(), hint: hint.into(), colour, is_alarm: false }
    }

    pub(super) fn of(desk: &Desk) -> Self {
        if desk.review.is_open {
            return Self::of_review(desk);
        }
        if let Some(status) = desk.real.as_ref().and_then(|robot| Self::of_real_robot(robot, desk)) {
            return status;
        }
        let (work, person) = (&desk.work, &desk.person);
        let yours = |hint| Self::new("✋", PERSON, "You have control", hint);
        let status = match (work.phase, work.mode) {
            (Phase::Ended { .. }, _) => return Self::of_ending(desk),
            (Phase::Waiting, Mode::Record) if desk.episode.steps() == 0 => {
                Self::new("✋", TEXT, "Ready to record", "Move with W A S D to begin")
            }
            (Phase::Waiting, _) if work.is_rewinding() => Self::new("⏪", TEXT, "Rewinding", "One moment"),
            (Phase::Waiting, Mode::Record) => {
                Self::new("⏪", TEXT, "Rewound", "Move to carry on, or Z to go further back")
            }
            (Phase::Waiting, Mode::Deploy) => {
                Self::new("⏪", TEXT, "Rewound", "Move to take over here, or P to let the robot go on")
            }
            (Phase::Calling(alarm), _) => {
                let reason = match alarm {
                    Alarm::Unfamiliar => "This is unfamiliar to it",
                    Alarm::Disagreement => "It is unsure what to do",
                    Alarm::NoProgress => "It is getting nowhere",
                };
                let hint = format!("{reason}. Move to take over, or P to let it go on");
                Self { is_alarm: true, ..Self::new("🔔", BAD, "The robot calls for help", &hint) }
            }
            (Phase::Running, Mode::Record) => yours("Recording a demonstration"),
            (Phase::Running, Mode::Deploy) if person.latched => yours("Until you press T to hand back"),
            (Phase::Running, Mode::Deploy) if person.has_taken_over() => {
                yours("Let go to hand back, or press T to keep control")
            }
            (Phase::Running, Mode::Deploy) if desk.task.show.is_some() => {
                Self::new("💬", TEXT, "Waiting for your question", "Press / and type it")
            }
            (Phase::Running, Mode::Deploy) if desk.conversation.awaits_person() => {
                Self::new("💬", TEXT, "Waiting for your command", "Press / and type it")
            }
            (Phase::Running, Mode::Deploy) => {
                let hint = format!("Policy: {}. Press W A S D to take over", label(desk.policies.name()));
                Self::new("⚙", ROBOT, "The robot has control", &hint)
            }
        };
        if work.paused {
            return Self {
                sign: "⏸",
                headline: format!("Paused. {}", status.headline),
                hint: "Press P to play, or . for one step".into(),
                ..status
            };
        }
        status
    }

    fn of_real_robot(robot: &RealRobot, desk: &Desk) -> Option<Self> {
        Some(match (robot.link.safety(), robot.stage) {
            _ if robot.awaits_verdict(&desk.episode) => {
                Self::new("❓", TEXT, "Did it succeed?", "F7 for yes, F8 for no")
            }
            (Safety::Latched(reason), _) => Self {
                is_alarm: true,
                ..Self::new("⛔", BAD, "Stopped", &format!("Cause: {reason}. F5 arms it again"))
            },
            (Safety::Disarmed, _) => Self::new(
                "🔒",
                TEXT,
                "The robot is disarmed",
                "With the emergency stop in reach, press F5 to arm it",
            ),
            (_, Stage::Idle) => Self::new(
                "🔓",
                GOOD,
                "Armed",
                "F6 opens the gripper and moves slowly home. Set the scene, and P starts",
            ),
            (_, Stage::Homing { .. }) => Self::new("⚙", ROBOT, "Moving home", "Esc stops it"),
            (_, Stage::Working) => return None,
        })
    }

    fn of_ending(desk: &Desk) -> Self {
        let hint = match desk.work.mode {
            Mode::Record => "Enter keeps it, Ctrl+R tries again, Ctrl+N discards it",
            Mode::Deploy if desk.conversation.has_person => "Give another command, or ask for a new scene",
            Mode::Deploy if desk.real.is_some() => "It is saved in a moment; F7 or F8 overrules the verdict",
            Mode::Deploy => "The next episode is about to begin; Z rewinds this one",
        };
        match desk.episode.outcome {
            Some(Outcome::Success) => Self::new("✔", GOOD, "Success", hint),
            Some(Outcome::PhysicsFault) => Self::new("✖", BAD, "The simulation blew up", hint),
            Some(Outcome::Stopped | Outcome::Failure) => Self::new("✖", BAD, "No success", hint),
            _ => Self::new("✖", BAD, "Out of time", hint),
        }
    }

    fn of_review(desk: &Desk) -> Self {
        let review = &desk.review;
        let (Some(number), Some(shown)) = (review.chosen, &review.shown) else {
            let hint =
                if review.chosen.is_some() { "One moment" } else { "Saved episodes are listed under Memory" };
            return Self::new("🔍", TEXT, "Review", hint);
        };
        let hint = format!("Episode {number}. Drag the timeline to scrub");
        match shown.clip.episode.control[review.step.min(review.steps() - 1)] {
            Control::Robot => Self::new("⚙", ROBOT, "Review: the robot had control", &hint),
            Control::Intervention => Self::new("✋", PERSON, "Review: the operator had taken over", &hint),
            Control::Demonstration => Self::new("✋", GOOD, "Review: a demonstration", &hint),
        }
    }
}

pub fn show(ui: &Ui, view: Rect, status: &Status) {
    let is_urgent = status.colour == PERSON || status.is_alarm;
    if is_urgent {
        let inner = view.shrink(BORDER);
        for edge in [
            view.with_max_y(inner.top()),
            view.with_min_y(inner.bottom()),
            view.with_max_x(inner.left()),
            view.with_min_x(inner.right()),
        ] {
            ui.painter().rect_filled(edge, 0, status.colour);
            hatch(ui, edge, 22.0, WELL);
        }
    }
    // A banner that needs the person is dark on light, and every other light on dark.
    let (frame, strong, soft) =
        if is_urgent { (card().fill(status.colour), WELL, WELL) } else { (card(), status.colour, TEXT) };
    over(view, "banner", Align2::CENTER_TOP).show(ui.ctx(), |ui| {
        frame.show(ui, |ui| {
            ui.style_mut().wrap_mode = Some(bevy_egui::egui::TextWrapMode::Extend);
            ui.horizontal(|ui| {
                ui.set_height(42.0);
                ui.label(RichText::new(status.sign).size(30.0).color(strong));
                ui.vertical(|ui| {
                    ui.spacing_mut().item_spacing.y = 2.0;
                    ui.label(RichText::new(&status.headline).size(21.0).color(strong));
                    ui.label(RichText::new(&status.hint).size(13.5).color(soft));
                });
            });
        });
    });
}
