//! The layout of a video frame: who has control, two views, the time, and the episode's timeline.

use std::sync::Arc;

use tutelage_camera::{CameraPlugin, Canvas, Look, Model, Picture};
use tutelage_core::{Result, camera::Camera, episode::Control, step::CONTROL_PERIOD_S};

use super::{
    Clip,
    sheet::{Colour, Font, Sheet},
};

/// A policy's workspace camera is framed tightly, and a person wants to see the arm too.
const WIDENING: f32 = 1.35;
const MAX_FOVY_DEG: f32 = 150.0;
const BANNER_PX: usize = 36;
const LARGE_VIEW_PX: usize = 320;
const SMALL_VIEW_PX: usize = 160;
const TIMELINE_PX: usize = 10;
const LINE_PX: usize = 20;
const MARGIN_PX: usize = 8;
const GAP_PX: usize = 2;
const SIDE_X: usize = LARGE_VIEW_PX + GAP_PX;
const TIMELINE_Y: usize = BANNER_PX + LARGE_VIEW_PX + GAP_PX;
const NAME_Y: usize = TIMELINE_Y + TIMELINE_PX + 2 * GAP_PX;
pub const SIZE_PX: [usize; 2] = [SIDE_X + SMALL_VIEW_PX, NAME_Y + LINE_PX];

const PAPER: Colour = [24, 26, 32];
const WHITE: Colour = [255; 3];
const GREEN: Colour = [0, 128, 92];
const BLUE: Colour = [0, 98, 178];
const ORANGE: Colour = [255, 170, 30];
/// The colours that the palette must have exactly.
pub const INKS: [Colour; 5] = [PAPER, WHITE, GREEN, BLUE, ORANGE];

/// How each kind of control is shown.
struct Sign {
    banner: &'static str,
    key: &'static str,
    colour: Colour,
    ink: Colour,
}

fn sign(control: Control) -> Sign {
    match control {
        Control::Demonstration => {
            Sign { banner: "DEMONSTRATION", key: "demonstration", colour: GREEN, ink: WHITE }
        }
        Control::Robot => Sign { banner: "ROBOT IN CONTROL", key: "robot", colour: BLUE, ink: WHITE },
        Control::Intervention => {
            Sign { banner: "OPERATOR IN CONTROL", key: "operator", colour: ORANGE, ink: PAPER }
        }
    }
}

pub struct Composer<'a> {
    clip: &'a Clip,
    model: Arc<Model>,
    look: Look,
    views: Vec<View<'a>>,
    picture: Picture,
}

struct View<'a> {
    camera: &'a Camera,
    canvas: Canvas,
    left_px: usize,
}

impl<'a> Composer<'a> {
    pub fn new(clip: &'a Clip) -> Result<Self> {
        let CameraPlugin(model) = CameraPlugin::new(&clip.task)?;
        let mut cameras: Vec<_> = clip.task.scene.cameras.values().collect();
        let large = cameras.remove(cameras.iter().position(|camera| !camera.on_tool).unwrap_or(0));
        let small = cameras.iter().find(|camera| camera.on_tool).or(cameras.first());
        let view = |camera, side_px, left_px| View { camera, canvas: Canvas::new(2 * side_px), left_px };
        let mut views = vec![view(large, LARGE_VIEW_PX, 0)];
        views.extend(small.map(|camera| view(camera, SMALL_VIEW_PX, SIDE_X)));
        Ok(Self {
            clip,
            model,
            look: Look::of_episode(&clip.task, clip.episode.seed),
            views,
            picture: Picture::default(),
        })
    }

    pub fn frame(&mut self, step: usize) -> Sheet {
        let mut sheet = Sheet::new(SIZE_PX, PAPER);
        let state = &self.clip.states[step];
        for View { camera, canvas, left_px } in &mut self.views {
            let widening = if camera.on_tool { 1.0 } else { WIDENING };
            canvas.begin(camera.in_world(state), (widening * camera.fovy_deg).min(MAX_FOVY_DEG));
            self.model.draw(&self.clip.task.scene, state, &self.look, canvas);
            canvas.develop(&mut self.picture);
            sheet.paste_halved([*left_px, BANNER_PX], &self.picture);
        }
        banner(&mut sheet, self.clip, step);
        notes(&mut sheet, self.clip, step);
        timeline(&mut sheet, &self.clip.episode.control, step);
        name(&mut sheet, &self.clip.name);
        sheet
    }
}

fn banner(sheet: &mut Sheet, clip: &Clip, step: usize) {
    let Some(&control) = clip.episode.control.get(step).or(clip.episode.control.last()) else { return };
    let Sign { banner, colour, ink, .. } = sign(control);
    sheet.fill([0, 0], [SIZE_PX[0], BANNER_PX], colour);
    sheet.write(
        [(SIZE_PX[0] - banner.len() * Font::LARGE.letter_width_px()) / 2, 7],
        banner,
        Font::LARGE,
        ink,
    );
}

/// The time, a key to the timeline, and at the end the outcome.
fn notes(sheet: &mut Sheet, clip: &Clip, step: usize) {
    let place = |line: usize| [SIDE_X + MARGIN_PX, BANNER_PX + SMALL_VIEW_PX + MARGIN_PX + line * LINE_PX];
    sheet.write(place(0), &format!("step {step} of {}", clip.episode.steps()), Font::SMALL, WHITE);
    sheet.write(place(1), &format!("{:.2} s", step as f32 * CONTROL_PERIOD_S), Font::SMALL, WHITE);
    let kinds = [Control::Demonstration, Control::Robot, Control::Intervention];
    for (line, control) in (3..).zip(kinds.into_iter().filter(|kind| clip.episode.control.contains(kind))) {
        let [x, y] = place(line);
        sheet.fill([x, y + GAP_PX], [TIMELINE_PX; 2], sign(control).colour);
        sheet.write([x + TIMELINE_PX + MARGIN_PX, y], sign(control).key, Font::SMALL, WHITE);
    }
    if step == clip.episode.steps() {
        sheet.write(place(6), if clip.success { "SUCCESS" } else { "NO SUCCESS" }, Font::LARGE, WHITE);
    }
}

fn timeline(sheet: &mut Sheet, control: &[Control], step: usize) {
    for x in 0..SIZE_PX[0] {
        let colour =
            control.get(x * control.len() / SIZE_PX[0]).map_or(PAPER, |&control| sign(control).colour);
        sheet.fill([x, TIMELINE_Y], [1, TIMELINE_PX], colour);
    }
    let cursor_px = [3, TIMELINE_PX + 2 * GAP_PX];
    let x = step * (SIZE_PX[0] - cursor_px[0]) / control.len().max(1);
    sheet.fill([x, TIMELINE_Y - GAP_PX], cursor_px, WHITE);
}

/// A long path loses its start, because its end tells episodes apart.
fn name(sheet: &mut Sheet, name: &str) {
    let room = (SIZE_PX[0] - 2 * MARGIN_PX) / Font::SMALL.letter_width_px();
    let shown = match name.chars().count().saturating_sub(room) {
        0 => name.into(),
        excess => format!("...{}", name.chars().skip(excess + 3).collect::<String>()),
    };
    sheet.write([MARGIN_PX, NAME_Y + GAP_PX], &shown, Font::SMALL, WHITE);
}
