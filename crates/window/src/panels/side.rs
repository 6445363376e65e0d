//! The side panel, which has tabs where there is a dialogue.

use bevy_egui::egui::Ui;

use super::{Desk, chat, learning, memory};
use crate::chatting::has_dialogue;

#[derive(Clone, Copy, Default, PartialEq)]
enum Tab {
    #[default]
    Chat,
    Taught,
    Learning,
}

#[derive(Default)]
pub(super) struct State {
    tab: Tab,
    chat: chat::State,
}

pub(super) fn show(ui: &mut Ui, desk: &mut Desk, State { tab, chat }: &mut State) {
    let has_tabs = has_dialogue(&desk.task) && !desk.review.is_open;
    if has_tabs {
        ui.horizontal(|ui| {
            ui.selectable_value(tab, Tab::Chat, "Chat");
            ui.selectable_value(tab, Tab::Taught, "Taught");
            if desk.task.show.is_none() {
                ui.selectable_value(tab, Tab::Learning, "Learning");
            } else if *tab == Tab::Learning {
                *tab = Tab::Chat;
            }
        });
    }
    match tab {
        Tab::Chat if has_tabs => chat::talk(ui, desk, chat),
        Tab::Taught if has_tabs => chat::taught(ui, desk, chat),
        _ => {
            learning::show(ui, desk);
            memory::show(ui, desk);
        }
    }
}
