//! Modes, the pickers of task and policy, views and settings.

use bevy_egui::egui::{
    Align, Button, ComboBox, Key, Layout, PopupCloseBehavior, RichText, TextEdit, Ui,
    containers::menu::{MenuButton, MenuConfig},
};

use super::{Desk, controls, theme::*};
use crate::{Mode, Order, policies::label, view::Preset};

/// A path being typed into a picker.
#[derive(Default)]
pub(super) struct Typed(String);

pub(super) fn show(ui: &mut Ui, desk: &mut Desk, typed: &mut Typed) {
    ui.horizontal(|ui| {
        ui.label(RichText::new("Tutelage").size(19.0));
        ui.add_space(8.0);
        ui.spacing_mut().item_spacing.x = 4.0;
        let working = (!desk.review.is_open).then_some(desk.work.mode);
        for (name, key, mode) in [
            ("Record", "F1", Some(Mode::Record)),
            ("Deploy", "F2", Some(Mode::Deploy)),
            ("Review", "F3", None),
        ] {
            let button = ui.add_enabled(desk.task.show.is_none(), keyed(name, key).selected(working == mode));
            desk.on_click(button, mode.map_or(Order::Review(None), Order::Mode));
        }

        ui.add_space(14.0);
        let task =
            picker(ui, "Task", &desk.task.source.name, &desk.tasks.choices, "Path of a task file", typed);
        ui.add_space(8.0);
        let policy = desk
            .task
            .show
            .is_none()
            .then(|| {
                picker(
                    ui,
                    "Policy",
                    desk.policies.name(),
                    &desk.policies.choices,
                    "Path of a checkpoint",
                    typed,
                )
            })
            .flatten();
        desk.orders.write_batch(task.map(Order::Task).into_iter().chain(policy.map(Order::Policy)));
        let back_to =
            desk.policies.incoming.as_ref().map(|_| &desk.policies.current).or(desk.policies.earlier.last());
        let hint = back_to.map(|named| format!("Go back to {}", label(&named.name)));
        let button =
            ui.add_enabled(hint.is_some(), Button::new("Back")).on_hover_text(hint.unwrap_or_default());
        desk.on_click(button, Order::EarlierPolicy);

        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            let stays_open = MenuConfig::new().close_behavior(PopupCloseBehavior::CloseOnClickOutside);
            MenuButton::new("Controls")
                .config(stays_open)
                .ui(ui, |ui| ui.vertical(|ui| controls::show(ui, desk)));
            ui.menu_button("View", |ui| {
                for (key, (preset, name)) in (1..).zip(Preset::ALL) {
                    desk.on_click(
                        ui.add(Button::new(name).shortcut_text(format!("{key}"))),
                        Order::View(preset),
                    );
                }
            });
        });
    });
}

/// The name that was picked or typed in this frame, if any.
fn picker(
    ui: &mut Ui,
    name: &str,
    current: &str,
    choices: &[String],
    hint: &str,
    Typed(typed): &mut Typed,
) -> Option<String> {
    ui.label(caption(name));
    let menu =
        ComboBox::from_id_salt(name).selected_text(label(current)).width(140.0).height(420.0).truncate();
    let picked = menu.close_behavior(PopupCloseBehavior::CloseOnClickOutside).show_ui(ui, |ui| {
        ui.set_min_width(230.0);
        let mut picked = None;
        for choice in choices {
            if ui.selectable_label(choice == current, label(choice)).on_hover_text(choice).clicked() {
                picked = Some(choice.clone());
            }
        }
        let field = ui.add(TextEdit::singleline(typed).hint_text(hint));
        if field.lost_focus() && ui.input(|input| input.key_pressed(Key::Enter)) && !typed.trim().is_empty() {
            picked = Some(std::mem::take(typed).trim().into());
        }
        picked.inspect(|_| ui.close())
    });
    picked.inner.flatten()
}
