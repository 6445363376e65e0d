//! The saved episodes, newest first, each with its classes of step on a timeline.

use bevy_egui::egui::{Align2, FontId, Label, Rect, ScrollArea, Sense, Ui, pos2, vec2};
use tutelage_core::{episode::Outcome, step::CONTROL_PERIOD_S};

use super::{Desk, theme::*, timeline};
use crate::{Order, library::Entry};

const ROW_HEIGHT: f32 = 22.0;

pub(super) fn show(ui: &mut Ui, desk: &mut Desk) {
    let count = desk.library.entries.len();
    ui.add_space(6.0);
    heading(ui, "Memory");
    let folder = desk.library.folder().display();
    let summary = format!("{count} episode{} in {folder}", if count == 1 { "" } else { "s" });
    ui.add(Label::new(caption(summary)).truncate());
    let (cap, eviction) = (desk.task.recipe.memory_cap, desk.task.recipe.eviction);
    if desk.library.entries.iter().filter(|entry| entry.totals.demonstration_steps == 0).nth(cap).is_some() {
        ui.label(caption(format!("Full: it learns from the demonstrations and {cap} others, by {eviction}")));
    }
    timeline::legend(ui);
    ui.spacing_mut().item_spacing.y = 0.0;
    ScrollArea::vertical().auto_shrink(false).show_rows(ui, ROW_HEIGHT, count, |ui, rows| {
        for index in rows.map(|row| count - 1 - row) {
            let entry = &desk.library.entries[index];
            let (area, response) =
                ui.allocate_exact_size(vec2(ui.available_width(), ROW_HEIGHT), Sense::click());
            if desk.review.is_open && desk.review.chosen == Some(entry.number) {
                ui.painter().rect_filled(area, 4, ui.visuals().selection.bg_fill.gamma_multiply(0.6));
            } else if response.hovered() {
                ui.painter().rect_filled(area, 4, RAISED);
            }
            row(ui, area, entry);
            desk.on_click(response, Order::Review(Some(index)));
        }
    });
}

fn row(ui: &Ui, area: Rect, entry: &Entry) {
    let write = |x, anchor, text: &str, colour| {
        ui.painter().text(pos2(x, area.center().y), anchor, text, FontId::proportional(12.0), colour)
    };
    let (sign, colour) = match entry.outcome {
        Some(Outcome::Success) => ("✔", GOOD),
        Some(_) => ("✖", BAD),
        None => ("…", FAINT),
    };
    write(area.left() + 4.0, Align2::LEFT_CENTER, sign, colour);
    let number = write(area.left() + 22.0, Align2::LEFT_CENTER, &entry.number.to_string(), TEXT);
    let seconds = entry.totals.steps as f32 * CONTROL_PERIOD_S;
    write(area.right() - 6.0, Align2::RIGHT_CENTER, &format!("{seconds:.0} s"), FAINT);
    let left = (number.right() + 8.0).max(area.left() + 52.0);
    let bar = Rect::from_x_y_ranges(left..=area.right() - 42.0, area.shrink(5.0).y_range());
    timeline::paint(ui, bar, &entry.classes, entry.totals.steps);
}
