//! An episode's classes of step as a bar. Each class has its own height or pattern, as well as colour.

use bevy_egui::egui::{Rect, Sense, Ui, vec2};
use tutelage_memory::classes::Class;

use super::theme::*;

const NAMES: [(Class, &str); 4] = [
    (Class::Demonstration, "Demo"),
    (Class::Robot, "Robot"),
    (Class::PreIntervention, "Before"),
    (Class::Intervention, "Takeover"),
];

/// The bar's full width stands for `steps`.
pub fn paint(ui: &Ui, bar: Rect, runs: &[(Class, usize)], steps: usize) {
    ui.painter().rect_filled(bar, 2, WELL);
    let mut left = bar.left();
    for &(class, length) in runs {
        let right = left + bar.width() * length as f32 / steps as f32;
        let (colour, height) = match class {
            Class::Demonstration => (GOOD, 1.0),
            Class::Robot => (ROBOT, 0.3),
            Class::PreIntervention => (BAD, 0.62),
            Class::Intervention => (PERSON, 1.0),
        };
        let area =
            Rect::from_x_y_ranges(left..=right, bar.shrink(bar.height() * (1.0 - height) / 2.0).y_range());
        ui.painter().rect_filled(area, 0, colour);
        if class == Class::Intervention {
            hatch(ui, area, 6.0, WELL.gamma_multiply(0.6));
        }
        left = right;
    }
}

pub fn legend(ui: &mut Ui) {
    ui.scope(|ui| {
        ui.spacing_mut().interact_size.y = 0.0;
        ui.horizontal(|ui| {
            ui.spacing_mut().item_spacing.x = 4.0;
            for (class, name) in NAMES {
                let swatch = ui.allocate_exact_size(vec2(14.0, 12.0), Sense::hover()).0;
                paint(ui, swatch, &[(class, 1)], 1);
                ui.label(caption(name));
                ui.add_space(4.0);
            }
        });
    });
}
