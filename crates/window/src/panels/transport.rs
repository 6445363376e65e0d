//! The timeline of the episode on screen, and the buttons that pace it and decide its fate.

use bevy_egui::egui::{Align, Layout, Sense, Stroke, Ui, vec2};
use tutelage_core::{
    episode::{Control, Episode},
    step::CONTROL_PERIOD_S,
};

use super::{Desk, theme::*, timeline};
use crate::{Mode, Order, Phase, Stage, library::runs};

const BAR_HEIGHT: f32 = 16.0;

pub(super) fn show(ui: &mut Ui, desk: &mut Desk) {
    bar(ui, desk);
    ui.horizontal(|ui| {
        ui.spacing_mut().item_spacing.x = 4.0;
        let is_still = match desk.review.is_open {
            true => !desk.review.is_playing(),
            false => desk.work.paused || desk.work.phase == Phase::Waiting,
        };
        let speed = format!("Speed {}×", desk.time.relative_speed());
        let is_still = is_still
            || desk.real.as_ref().is_some_and(|robot| robot.stage != Stage::Working && !desk.review.is_open);
        let play = (if is_still { "▶ Play" } else { "⏸ Pause" }, "P", Order::PlayOrPause);
        let (width, buttons) = if desk.real.is_some() && !desk.review.is_open {
            let marks = [("✔", "F7", Order::Mark(true)), ("✖", "F8", Order::Mark(false))];
            (
                0.0,
                [
                    ("⛔ Stop", "Esc", Order::Stop),
                    ("Arm", "F5", Order::Arm),
                    ("Home", "F6", Order::Home),
                    play,
                ]
                .into_iter()
                .chain(marks)
                .collect(),
            )
        } else {
            (
                90.0,
                vec![
                    play,
                    ("Step", ".", Order::Step),
                    (&speed, ",", Order::CycleSpeed),
                    ("⏪ Rewind", "Z", Order::Rewind),
                ],
            )
        };
        for (name, key, order) in buttons {
            desk.on_click(ui.add(keyed(name, key).min_size(vec2(width, 0.0))), order);
        }
        ui.add_space(8.0);
        ui.label(caption(format!(
            "Episode {}  ·  {:.1} s",
            desk.shown.seed.number,
            desk.shown.step as f32 * CONTROL_PERIOD_S
        )));

        if !desk.review.is_open {
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                let (is_recording, has_ended) =
                    (desk.work.mode == Mode::Record, desk.episode.outcome.is_some());
                let keep = keyed(if is_recording { "Keep" } else { "Next" }, "Enter")
                    .selected(is_recording && has_ended);
                desk.on_click(ui.add_enabled(has_ended || !is_recording, keep), Order::Keep);
                desk.on_click(ui.add(keyed("Retry", "Ctrl+R")), Order::Retry);
                desk.on_click(ui.add(keyed("Discard", "Ctrl+N")), Order::Discard);
            });
        }
    });
}

fn bar(ui: &mut Ui, desk: &mut Desk) {
    let (area, response) =
        ui.allocate_exact_size(vec2(ui.available_width(), BAR_HEIGHT), Sense::click_and_drag());
    let (episode, steps): (&Episode, _) = match &desk.review.shown {
        Some(shown) if desk.review.is_open => (&shown.clip.episode, shown.clip.episode.steps()),
        _ if desk.work.mode == Mode::Record => (&desk.episode, desk.episode.steps().max(desk.task.horizon)),
        // The bar ends where the robot's time would run out.
        _ => (&desk.episode, desk.task.horizon + desk.episode.steps_under(Control::Intervention)),
    };
    timeline::paint(ui, area, &runs(episode, desk.task.recipe.pre_intervention_steps), steps);
    let head = area.left() + area.width() * desk.shown.step as f32 / steps as f32;
    ui.painter().vline(head, area.expand(2.0).y_range(), Stroke::new(2.0, TEXT));
    if let Some(pointer) = response.interact_pointer_pos() {
        desk.orders
            .write(Order::Scrub(((pointer.x - area.left()) / area.width() * steps as f32).round() as usize));
    }
}
