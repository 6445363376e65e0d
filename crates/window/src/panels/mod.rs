//! The panels around and over the 3D view. They read the desk and send [`Order`]s.

mod banner;
mod chat;
mod controls;
mod conversation;
mod help;
mod instruments;
mod learning;
mod memory;
mod notices;
mod side;
mod theme;
mod timeline;
mod top_bar;
mod transport;

use bevy::{ecs::system::SystemParam, prelude::*};
use bevy_egui::{EguiContexts, EguiPlugin, EguiPrimaryContextPass, EguiTextureHandle, egui};
use tutelage_core::{episode::Episode, task::ActiveTask};
use tutelage_operator::{person::Person, spacemouse::SpaceMouse};
use tutelage_rounds::pour::Conversation;

use crate::{
    Calling, Chatting, Learning, Library, Notices, Order, Policies, RealRobot, Review, Settings, Work,
    chatting::has_dialogue,
    input::{Attention, mouse::Drag},
    tasks::Tasks,
    view::{Insets, Orbit, Shown},
};

const SIDE_PANEL_WIDTH: f32 = 292.0;
/// The layout is made for this many points of height, and grows with half of any more.
const DESIGN_HEIGHT: f32 = 720.0;

#[derive(SystemParam)]
struct Desk<'w> {
    task: Res<'w, ActiveTask>,
    tasks: Res<'w, Tasks>,
    policies: Res<'w, Policies>,
    work: Res<'w, Work>,
    episode: Res<'w, Episode>,
    person: Res<'w, Person>,
    library: Res<'w, Library>,
    learning: Res<'w, Learning>,
    calling: Res<'w, Calling>,
    review: Res<'w, Review>,
    real: Option<Res<'w, RealRobot>>,
    shown: Res<'w, Shown>,
    time: Res<'w, Time<Virtual>>,
    conversation: Res<'w, Conversation>,
    chatting: Res<'w, Chatting>,
    drag: Res<'w, Drag>,
    spacemouse: Res<'w, SpaceMouse>,
    settings: ResMut<'w, Settings>,
    notices: ResMut<'w, Notices>,
    orders: ResMut<'w, Messages<Order>>,
}

impl Desk<'_> {
    /// Sends the order if the widget was clicked.
    fn on_click(&mut self, widget: egui::Response, order: Order) {
        if widget.clicked() {
            self.orders.write(order);
        }
    }
}

pub(crate) fn plugin(app: &mut App) {
    app.add_plugins(EguiPlugin::default())
        .add_systems(EguiPrimaryContextPass, (theme::apply.run_if(run_once), draw).chain());
}

fn draw(
    mut contexts: EguiContexts,
    mut desk: Desk,
    mut window: Single<&mut Window>,
    (mut attention, mut orbit): (ResMut<Attention>, ResMut<Orbit>),
    insets: Res<Insets>,
    camera: Single<(&Camera, &Transform)>,
    (mut typed, mut draft, mut side): (Local<top_bar::Typed>, Local<conversation::Draft>, Local<side::State>),
) -> Result {
    let insets = insets.images.clone().map(|image| contexts.add_image(EguiTextureHandle::Strong(image)));
    let context = contexts.ctx_mut()?;
    context.set_zoom_factor(((1.0 + window.height() / DESIGN_HEIGHT) * 4.0).round().max(8.0) / 8.0);
    let whole = context.viewport_rect();
    let builder = egui::UiBuilder::new().layer_id(egui::LayerId::background()).max_rect(whole);
    let ui = &mut egui::Ui::new(context.clone(), "window".into(), builder);

    egui::Panel::top("top").frame(theme::bar()).show(ui, |ui| top_bar::show(ui, &mut desk, &mut typed));
    egui::Panel::right("side")
        .frame(theme::bar())
        .resizable(false)
        .exact_size(SIDE_PANEL_WIDTH)
        .show(ui, |ui| side::show(ui, &mut desk, &mut side));
    egui::Panel::bottom("transport").frame(theme::bar()).show(ui, |ui| {
        if has_dialogue(&desk.task) && !desk.review.is_open {
            conversation::command_box(ui, &mut desk, &mut draft);
        }
        if desk.task.show.is_none() {
            transport::show(ui, &mut desk);
        }
    });

    let view = ui.available_rect_before_wrap();
    let status = banner::Status::of(&desk);
    conversation::overlay(ui, view, &desk, (camera.0, (*camera.1).into()));
    banner::show(ui, view, &status);
    instruments::show(ui, view, &desk, insets);
    help::show(ui, view, &desk);
    notices::show(ui, view, &mut desk.notices);

    // Screen readers and the task bar say who has control too.
    let title = format!("{} - {} - Tutelage", status.headline, desk.task.name);
    if window.title != title {
        window.title = title;
    }
    let centre = (view.center() - whole.center()) / whole.height();
    orbit.centre = Vec2::new(centre.x, centre.y);
    attention.is_typing = context.text_edit_focused();
    attention.is_over_panel = context.pointer_hover_pos().is_some_and(|pointer| {
        !view.contains(pointer) || context.layer_id_at(pointer).is_some_and(|layer| layer != ui.layer_id())
    });
    if has_dialogue(&desk.task) && !attention.is_over_panel && !desk.review.is_open {
        chat::point_in_view(ui, &mut desk, (camera.0, (*camera.1).into()));
    }
    // Tab would leave a button for Space and Enter to press, and those keys are the robot's.
    if !attention.is_typing {
        context.memory_mut(|memory| memory.stop_text_input());
    }
    Ok(())
}
