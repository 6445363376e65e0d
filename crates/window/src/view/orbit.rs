//! The person's camera, which circles a point.

use std::f32::consts::{FRAC_PI_2, PI, TAU};

use bevy::prelude::*;

use super::Shown;

pub(super) const FIELD_OF_VIEW_RAD: f32 = 0.7;
const DISTANCE_M: [f32; 2] = [0.12, 3.0];
const ZOOM_PER_NOTCH: f32 = 0.88;
/// How fast the camera catches up, per second.
const EASING: f32 = 14.0;

#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum Preset {
    Overview,
    Front,
    Side,
    Top,
    /// Follows the tool from near by.
    Close,
}

impl Preset {
    pub(crate) const ALL: [(Self, &str); 5] = [
        (Self::Overview, "Overview"),
        (Self::Front, "Front"),
        (Self::Side, "Side"),
        (Self::Top, "Top"),
        (Self::Close, "Close"),
    ];
}

#[derive(Clone, Copy)]
pub(super) struct Stance {
    focus: Vec3,
    /// Of the eye about the focus, from the world's x towards its y.
    bearing_rad: f32,
    elevation_rad: f32,
    distance_m: f32,
}

#[derive(Resource)]
pub(crate) struct Orbit {
    /// To be taken up at the next frame.
    pub preset: Option<Preset>,
    /// The middle of what the panels leave free, from the window's middle, in window heights, y down.
    pub centre: Vec2,
    wanted: Stance,
    follows_tool: bool,
}

impl Default for Orbit {
    fn default() -> Self {
        let wanted = Stance { focus: Vec3::ZERO, bearing_rad: 0.0, elevation_rad: 0.0, distance_m: 1.0 };
        Self { preset: Some(Preset::Overview), centre: Vec2::ZERO, wanted, follows_tool: false }
    }
}

impl Stance {
    fn rotation(&self) -> Quat {
        Quat::from_rotation_z(self.bearing_rad + FRAC_PI_2)
            * Quat::from_rotation_x(FRAC_PI_2 - self.elevation_rad)
    }

    /// The shift at the focus that looks like this many window heights, y down.
    fn across(&self, heights: Vec2) -> Vec3 {
        self.rotation()
            * Vec3::new(heights.x, -heights.y, 0.0)
            * 2.0
            * self.distance_m
            * (FIELD_OF_VIEW_RAD / 2.0).tan()
    }
}

impl Orbit {
    /// Turns "right, away and up" on the screen into the world's axes.
    pub fn heading(&self) -> Quat {
        Quat::from_rotation_z(self.wanted.bearing_rad + FRAC_PI_2)
    }

    pub fn swing(&mut self, heights: Vec2) {
        self.wanted.bearing_rad -= PI * heights.x;
        self.wanted.elevation_rad = (self.wanted.elevation_rad + PI * heights.y).clamp(0.0, FRAC_PI_2);
    }

    pub fn pan(&mut self, heights: Vec2) {
        self.wanted.focus -= self.wanted.across(heights);
        self.follows_tool = false;
    }

    pub fn zoom(&mut self, notches: f32) {
        self.wanted.distance_m =
            (self.wanted.distance_m * ZOOM_PER_NOTCH.powf(notches)).clamp(DISTANCE_M[0], DISTANCE_M[1]);
    }

    fn take_up(&mut self, preset: Preset, shown: &Shown) {
        let places = shown.staging.task.jobs.iter().flat_map(|job| [&job.grasp.frame, &job.insert.onto]);
        let places = places.map(|frame| frame.in_world(&shown.state).translation);
        let (base, table) = (shown.staging.task.scene.robot.world_from_base, shown.staging.task.pour.iter());
        let corners = table.flat_map(|table| {
            let (radius_m, bearing_deg) = (table.radius_m.high, table.bearing_deg);
            [0.0, 0.5, 1.0].map(|share| {
                base * (Vec2::from_angle(bearing_deg.at(share).to_radians()) * radius_m).extend(0.0)
            })
        });
        let show = shown.staging.task.show.iter();
        let set_out = show
            .flat_map(|show| show.present(&shown.state))
            .map(|facts| shown.state.bodies[facts.body].pose.translation);
        let places = places.chain(corners).chain(set_out);
        let (low, high) =
            places.fold((Vec3::MAX, Vec3::MIN), |(low, high), place| (low.min(place), high.max(place)));
        let (middle, span_m) = ((low + high) / 2.0, low.distance(high));
        let (bearing_deg, elevation_deg, distance_m, raise_m) = match preset {
            Preset::Overview if shown.staging.task.show.is_some() => (12.0, 22.0, 1.0, 0.08),
            Preset::Overview if span_m > 1.0 => (8.0, 30.0, 1.45 * span_m, 0.1),
            Preset::Overview => (48.0, 24.0, 1.15 + 0.6 * span_m, 0.19),
            Preset::Front => (0.0, 25.0, 0.6 + 0.8 * span_m, 0.08),
            Preset::Side => (90.0, 8.0, 0.6 + 0.8 * span_m, 0.1),
            Preset::Top => (0.0, 72.0, 0.7 + 0.8 * span_m, 0.0),
            Preset::Close => (self.wanted.bearing_rad.to_degrees(), 24.0, 0.55, 0.0),
        };
        let (bearing_rad, elevation_rad) = (f32::to_radians(bearing_deg), f32::to_radians(elevation_deg));
        self.wanted = Stance { focus: middle + Vec3::Z * raise_m, bearing_rad, elevation_rad, distance_m };
        self.follows_tool = preset == Preset::Close;
    }
}

pub(super) fn place_camera(
    shown: Res<Shown>,
    time: Res<Time<Real>>,
    mut orbit: ResMut<Orbit>,
    mut eased: Local<Option<Stance>>,
    mut camera: Single<&mut Transform, With<Camera3d>>,
) {
    if let Some(preset) = orbit.preset.take() {
        orbit.take_up(preset, &shown);
    }
    if orbit.follows_tool {
        orbit.wanted.focus = shown.state.tool.translation;
    }
    let (wanted, share) = (orbit.wanted, 1.0 - (-EASING * time.delta_secs()).exp());
    let stance = eased.get_or_insert(wanted);
    stance.focus = stance.focus.lerp(wanted.focus, share);
    stance.bearing_rad += ((wanted.bearing_rad - stance.bearing_rad + PI).rem_euclid(TAU) - PI) * share;
    stance.elevation_rad = stance.elevation_rad.lerp(wanted.elevation_rad, share);
    stance.distance_m = stance.distance_m.lerp(wanted.distance_m, share);
    let eye = stance.focus + stance.rotation() * Vec3::Z * stance.distance_m - stance.across(orbit.centre);
    **camera = Transform::from_translation(eye).with_rotation(stance.rotation());
}
