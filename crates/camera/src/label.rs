//! A label's image, at every half size so that a distant one does not sparkle.

use std::{io::Cursor, path::Path};

use bevy::math::{Vec2, Vec3, Vec4};
use image::{ImageReader, Rgb, RgbImage, imageops};
use tutelage_core::{Error, Result, files, source::shipped_scene_file};

const MAX_MEGABYTES: u64 = 32;

/// The largest first.
pub struct Label(Vec<RgbImage>);

impl Label {
    /// `beneath` shows through where the image is transparent.
    pub fn read(path: &Path, beneath: Vec3) -> Result<Self> {
        let bytes = shipped_scene_file(path)
            .map_or_else(|| files::read(path, MAX_MEGABYTES), |bytes| Ok(bytes.into()))?;
        let reader = ImageReader::new(Cursor::new(bytes)).with_guessed_format();
        let image = reader.map_err(|cause| Error::reading(path, cause))?.decode().map_err(|cause| {
            Error::input(path.display(), format_args!("a label must be a whole PNG or JPEG image: {cause}"))
        })?;
        let image = image.into_rgba8();
        let opaque = RgbImage::from_fn(image.width(), image.height(), |x, y| {
            let texel = Vec4::from(image.get_pixel(x, y).0.map(f32::from));
            let blend = (beneath * 255.0).lerp(texel.truncate(), texel.w / 255.0);
            Rgb(blend.to_array().map(|channel| channel.round() as u8))
        });
        let halved = |image: &RgbImage| {
            let (width, height) = image.dimensions();
            (width.max(height) > 1).then(|| imageops::thumbnail(image, width.div_ceil(2), height.div_ceil(2)))
        };
        Ok(Self(std::iter::successors(Some(opaque), halved).collect()))
    }

    /// The size with about one texel to a pixel, when the whole label would cover `area_px`.
    pub(crate) fn sized_for(&self, area_px: f32) -> &RgbImage {
        self.largest(|image| (image.width() * image.height()) as f32 <= 2.0 * area_px)
    }

    pub fn fitting(&self, side_px: u32) -> &RgbImage {
        self.largest(|image| image.width().max(image.height()) <= side_px)
    }

    fn largest(&self, fits: impl Fn(&RgbImage) -> bool) -> &RgbImage {
        self.0.iter().find(|image| fits(image)).unwrap_or(&self.0[self.0.len() - 1])
    }
}

/// The colour from 0 to 1 at a place from (0, 0) to (1, 1).
pub fn colour_at(image: &RgbImage, place: Vec2) -> Vec3 {
    let index = |share: f32, count: u32| ((share * count as f32) as u32).min(count - 1);
    let texel = image.get_pixel(index(place.x, image.width()), index(place.y, image.height()));
    Vec3::from(texel.0.map(f32::from)) / 255.0
}
