//! An episode's lighting and tints.

use std::f32::consts::TAU;

use bevy::math::Vec3;
use rand::RngExt;
use tutelage_core::{scene::Scene, seed::Seed, task::Task};

const LAMP_STRENGTH: f32 = 0.45;

#[derive(Clone, Debug, PartialEq)]
pub struct Look {
    /// A unit vector in world axes.
    pub towards_lamp: Vec3,
    /// The lamp's red, green and blue on a surface that faces it.
    pub lamp: Vec3,
    /// What each body's colours are multiplied by, in scene-file order.
    pub tints: Vec<Vec3>,
}

impl Look {
    /// The lamp is off to one side, so that the sides of an upright box all differ.
    pub fn plain(scene: &Scene) -> Self {
        Self {
            towards_lamp: Vec3::new(0.25, -0.45, 0.85).normalize(),
            lamp: Vec3::splat(LAMP_STRENGTH),
            tints: vec![Vec3::ONE; scene.bodies.len()],
        }
    }

    pub fn of_episode(task: &Task, seed: Seed) -> Self {
        if !task.randomise_look {
            return Self::plain(&task.scene);
        }
        let mut rng = seed.rng("look");
        let (bearing, elevation) = (rng.random_range(0.0..TAU), rng.random_range(30f32..90.0).to_radians());
        let strength = LAMP_STRENGTH * rng.random_range(0.6..1.3);
        // Narrow enough that a red part stays red.
        let mut tint = || Vec3::from_array(std::array::from_fn(|_| rng.random_range(0.85..1.15)));
        Self {
            towards_lamp: (Vec3::new(bearing.cos(), bearing.sin(), 0.0) * elevation.cos())
                .with_z(elevation.sin()),
            lamp: strength * tint(),
            tints: task.scene.bodies.iter().map(|_| tint()).collect(),
        }
    }
}
