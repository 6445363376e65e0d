//! What helps with fine work: the sensor cameras, the gauges, and the task's terms of success.

use bevy_egui::egui::{
    Align, Align2, Image, Label, Layout, ProgressBar, Rect, RichText, TextureId, Ui, Vec2,
};

use super::{Desk, conversation, theme::*};
use crate::view::Shown;

const WIDTH: f32 = 150.0;
/// The gauge's end, and where it turns red.
const FULL_FORCE_N: f32 = 50.0;
const HARD_FORCE_N: f32 = 25.0;

pub(super) fn show(ui: &Ui, view: Rect, desk: &Desk, insets: [TextureId; 2]) {
    let (shown, task) = (&*desk.shown, &desk.shown.staging.task);
    over(view, "instruments", Align2::LEFT_TOP).show(ui.ctx(), |ui| {
        card().inner_margin(8).show(ui, |ui| {
            ui.set_width(WIDTH);
            ui.spacing_mut().interact_size.y = 0.0;
            ui.spacing_mut().item_spacing.y = 4.0;
            for (name, texture) in task.scene.cameras.keys().zip(insets) {
                ui.add(Label::new(caption(name)).truncate());
                ui.add(Image::new((texture, Vec2::splat(WIDTH))).corner_radius(4));
            }
            gauges(ui, shown);
        });
    });
    over(view, "goal", Align2::RIGHT_TOP).show(ui.ctx(), |ui| {
        card().show(ui, |ui| {
            ui.set_width(if task.pour.is_some() { 1.3 * WIDTH } else { WIDTH });
            ui.spacing_mut().item_spacing.y = 3.0;
            ui.label(RichText::new(&task.description).size(13.0));
            for (name, term) in &task.success {
                check(ui, &name.replace('_', " "), term.holds(&task.scene, &shown.state));
            }
            conversation::exchange(ui, desk);
        });
    });
}

fn gauges(ui: &mut Ui, shown: &Shown) {
    let state = &shown.state;
    let row = |ui: &mut Ui, name: &str, value: String| {
        ui.horizontal(|ui| {
            ui.label(caption(name));
            ui.with_layout(Layout::right_to_left(Align::Min), |ui| ui.label(RichText::new(value).small()));
        });
    };
    let force_n = state.contact_force_n.length();
    ui.add_space(2.0);
    row(ui, "Contact force", format!("{force_n:.0} N"));
    let colour = if force_n < HARD_FORCE_N { GOOD } else { BAD };
    ui.add(ProgressBar::new(force_n / FULL_FORCE_N).desired_height(6.0).fill(colour));
    row(ui, "Plumb line", format!("{:.0} mm", 1000.0 * shown.plumb_line().1));
    let gripper = match state.held {
        Some(body) => format!("holds {}", shown.staging.task.scene.bodies[body].name.replace('_', " ")),
        None if state.closing => "closed".into(),
        None => "open".into(),
    };
    row(ui, "Gripper", gripper);
}
