//! The menu of control settings and devices.

use bevy_egui::egui::{Grid, Slider, Ui};

use super::{Desk, theme::*};
use crate::settings::{DEAD_ZONE, Graphics, PRECISION, SENSITIVITY};

pub(super) fn show(ui: &mut Ui, desk: &mut Desk) {
    ui.set_width(330.0);
    let settings = &mut *desk.settings;
    Grid::new("settings").spacing([12.0, 8.0]).show(ui, |ui| {
        ui.label("Motion follows");
        ui.horizontal(|ui| {
            ui.radio_value(&mut settings.follow_view, true, "The view");
            ui.radio_value(&mut settings.follow_view, false, "The robot's base");
        });
        ui.end_row();
        for (name, value, [low, high]) in [
            ("Sensitivity", &mut settings.sensitivity, SENSITIVITY),
            ("With Shift", &mut settings.precision, PRECISION),
            ("Dead zone", &mut settings.dead_zone, DEAD_ZONE),
        ] {
            ui.label(name);
            ui.add(Slider::new(value, low..=high).fixed_decimals(2));
            ui.end_row();
        }
        ui.label("Graphics");
        ui.horizontal(|ui| {
            for (graphics, name) in
                [(Graphics::Automatic, "Automatic"), (Graphics::Fine, "Fine"), (Graphics::Fast, "Fast")]
            {
                ui.radio_value(&mut settings.graphics, graphics, name);
            }
        });
        ui.end_row();
    });
    ui.checkbox(&mut settings.show_keys, "Show the keys");

    ui.separator();
    heading(ui, "SpaceMouse");
    let status = desk.spacemouse.status().unwrap_or_default();
    ui.label(status.summary());
    ui.label(caption(
        status.cure().unwrap_or("The left button works the gripper, and the right keeps control."),
    ));

    ui.separator();
    heading(ui, "Gamepad");
    ui.label(caption(if cfg!(feature = "gamepad") {
        "The sticks move and turn, and the pad tilts. A: gripper. LB: precise. RB: keep control. X: rewind. Y: keep."
    } else {
        "This build reads none. Install Tutelage with --features gamepad."
    }));
}
