//! What one camera sees at one instant.

use image::{
    RgbImage,
    imageops::{FilterType, resize},
};

/// A square image. Each buffer runs left to right, top row first.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Picture {
    pub side_px: usize,
    /// Red, green and blue.
    pub colour: Vec<[u8; 3]>,
    /// Along the camera's axis, and infinite where there is nothing.
    pub depth_m: Vec<f32>,
    pub parts: Vec<Part>,
}

impl Picture {
    /// It has colours only.
    pub fn of_photo(photo: &[u8]) -> Self {
        let image = decode(photo);
        Self::of_image(&image, image.width() as usize)
    }

    /// Scaled to this size, if it has another.
    pub fn of_image(image: &RgbImage, side_px: usize) -> Self {
        let side = side_px as u32;
        let scaled =
            (image.dimensions() != (side, side)).then(|| resize(image, side, side, FilterType::Triangle));
        let colour = scaled.as_ref().unwrap_or(image).pixels().map(|pixel| pixel.0).collect();
        Self { side_px, colour, ..Self::default() }
    }
}

pub(crate) fn decode(photo: &[u8]) -> RgbImage {
    image::load_from_memory(photo).expect("photos are made and sealed by Tutelage").into_rgb8()
}

/// What a pixel shows.
#[derive(Clone, Copy, Debug, Default, Eq, PartialEq)]
pub struct Part(pub u8);

impl Part {
    /// The floor and the robot's stand too.
    pub const BACKGROUND: Self = Self(0);
    pub const ROBOT: Self = Self(1);

    /// The body at this index in the scene file.
    pub fn body(index: usize) -> Self {
        Self(u8::try_from(index + 2).expect("a scene has few enough bodies"))
    }
}
