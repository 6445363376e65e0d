//! An episode's lighting and tints.

use std::f32::consts::TAU;

use bevy::math::Vec3;
use rand::RngExt;
use tutelage_core::{
    scene::Scene,
    seed::{Rng, Seed},
    task::Task,
};

const LAMP_STRENGTH: f32 = 0.45;

#[derive(Clone, Debug, PartialEq)]
pub struct Look {
    /// A unit vector in world axes.
    pub towards_lamp: Vec3,
    /// The lamp's red, green and blue on a surface that faces it.
    pub lamp: Vec3,
    /// What the light from all around is multiplied by.
    pub fill: Vec3,
    /// What each body's colours are multiplied by, in scene-file order.
    pub tints: Vec<Vec3>,
}

impl Look {
    /// The lamp is off to one side, so that the sides of an upright box all differ.
    pub fn plain(scene: &Scene) -> Self {
        Self {
            towards_lamp: Vec3::new(0.25, -0.45, 0.85).normalize(),
            lamp: Vec3::splat(LAMP_STRENGTH),
            fill: Vec3::ONE,
            tints: vec![Vec3::ONE; scene.bodies.len()],
        }
    }

    /// Two lights of random hue and strength, the lamp from any side, and up to 90% saturated.
    pub fn coloured(scene: &Scene, seed: Seed) -> Self {
        let mut rng = seed.rng("coloured light");
        let mut light = || {
            let (hue, saturation) = (rng.random_range(0.0..6.0), rng.random_range(0.0..0.9));
            let pure = ((Vec3::new(0.0, 4.0, 2.0) + hue) % 6.0 - 3.0).abs() - 1.0;
            Vec3::ONE.lerp(pure.clamp(Vec3::ZERO, Vec3::ONE), saturation) * rng.random_range(0.6..1.3)
        };
        let (lamp, fill) = (LAMP_STRENGTH * light(), light());
        Self { towards_lamp: draw_direction(&mut rng), lamp, fill, ..Self::plain(scene) }
    }

    pub fn of_episode(task: &Task, seed: Seed) -> Self {
        if !task.randomise_look {
            return Self::plain(&task.scene);
        }
        let mut rng = seed.rng("look");
        let towards_lamp = draw_direction(&mut rng);
        let strength = LAMP_STRENGTH * rng.random_range(0.6..1.3);
        // Narrow enough that a red part stays red.
        let mut tint = || Vec3::from_array(std::array::from_fn(|_| rng.random_range(0.85..1.15)));
        Self {
            towards_lamp,
            lamp: strength * tint(),
            fill: Vec3::ONE,
            tints: task.scene.bodies.iter().map(|_| tint()).collect(),
        }
    }
}

fn draw_direction(rng: &mut Rng) -> Vec3 {
    let (bearing, elevation) = (rng.random_range(0.0..TAU), rng.random_range(30f32..90.0).to_radians());
    (Vec3::new(bearing.cos(), bearing.sin(), 0.0) * elevation.cos()).with_z(elevation.sin())
}
