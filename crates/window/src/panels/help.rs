//! The keys, on screen, and the stick that a right drag makes.

use bevy_egui::egui::{Align2, Frame, Grid, Margin, Rect, RichText, Stroke, TextWrapMode, Ui, pos2};
use tutelage_core::action::ActionSpace;

use super::{Desk, theme::*};
use crate::input::{
    keyboard::{MOTION_HELP, TILT, VIEW_HELP},
    mouse::STICK_PX,
};

pub(super) fn show(ui: &Ui, view: Rect, desk: &Desk) {
    let axes = [("V", if desk.settings.follow_view { "Axes: view" } else { "Axes: robot" })];
    let applies = |(_, action): &(&str, &str)| *action != TILT || desk.task.action_space != ActionSpace::Yaw;
    let rows: Vec<_> = match (desk.settings.show_keys, desk.review.is_open) {
        (false, _) => vec![("H", "Show keys")],
        (true, true) => VIEW_HELP.into(),
        (true, false) => MOTION_HELP.into_iter().filter(applies).chain(axes).chain(VIEW_HELP).collect(),
    };
    over(view, "keys", Align2::RIGHT_BOTTOM).show(ui.ctx(), |ui| {
        ui.style_mut().wrap_mode = Some(TextWrapMode::Extend);
        ui.spacing_mut().interact_size.y = 0.0;
        card().show(ui, |ui| {
            Grid::new(rows.len()).min_row_height(17.0).min_col_width(0.0).spacing([8.0, 3.0]).show(
                ui,
                |ui| {
                    for (keys, action) in rows {
                        let cap =
                            Frame::new().fill(RAISED).corner_radius(3).inner_margin(Margin::symmetric(5, 1));
                        cap.show(ui, |ui| ui.label(RichText::new(keys).monospace().size(11.0)));
                        ui.label(RichText::new(action).size(12.5));
                        ui.end_row();
                    }
                },
            );
        });
    });

    if let Some(stick_px) = desk.drag.stick_px() {
        let zoom = ui.ctx().zoom_factor();
        let [from, to] = stick_px.map(|place| pos2(place.x, place.y) / zoom);
        ui.painter().circle(from, STICK_PX / zoom, PERSON.gamma_multiply(0.08), Stroke::new(1.5, PERSON));
        ui.painter().line_segment([from, to], Stroke::new(3.0, PERSON));
        ui.painter().circle_filled(to, 7.0, PERSON);
    }
}
