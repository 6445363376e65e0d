//! A subject's vector for retrieval: what the vision tower sees in it, beside its palette.
//!
//! The tower tells kinds of thing apart. But it sees more difference between two poses of one bottle
//! than between two bottles in one pose, whereas a palette is the same in any pose.

use std::sync::OnceLock;

use image::{Rgb, RgbImage};

use crate::{
    figures::{COLOURS, Figures},
    palette,
    vlm::{FEATURES, Vlm},
};

/// Changes whenever the vectors would.
pub(crate) const IDENTITY: &str = "likeness 1";
pub const LENGTH: usize = FEATURES + palette::LENGTH;
/// Of a similarity between two coloured figures. Anything else is judged by the tower alone, which is stricter.
const PALETTE_SHARE: f32 = 0.6;
const GREY: Rgb<u8> = Rgb([127; 3]);

/// What the tower sees in any picture at all.
pub(crate) fn blank(vlm: &Vlm) -> &'static [f32] {
    static BLANK: OnceLock<Vec<f32>> = OnceLock::new();
    BLANK.get_or_init(|| vlm.features(&RgbImage::from_pixel(1, 1, GREY)))
}

fn with_share(vector: Vec<f32>, share: f32) -> impl Iterator<Item = f32> {
    let square: f32 = vector.iter().map(|value| value * value).sum();
    vector.into_iter().map(move |value| value * (share / square.max(f32::EPSILON)).sqrt())
}

/// Of unit length.
pub fn embed(vlm: &Vlm, crop: &RgbImage) -> Vec<f32> {
    let figures = Figures::of(crop);
    let (figure, small) = (figures.each.concat(), &figures.small);
    let mut cut_out = RgbImage::from_pixel(small.width(), small.height(), GREY);
    figure.iter().for_each(|&[x, y]| cut_out.put_pixel(x, y, small[(x, y)]));
    let features = vlm.features(if figure.is_empty() { crop } else { &cut_out });
    let features = features.iter().zip(blank(vlm)).map(|(own, blank)| own - blank).collect();

    let is_coloured = !figure.is_empty() && !COLOURS[..3].contains(&figures.colour_name(&figure));
    let share = if is_coloured { PALETTE_SHARE } else { 0.0 };
    with_share(features, 1.0 - share).chain(with_share(palette::of(small, &figure), share)).collect()
}
