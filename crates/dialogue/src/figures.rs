//! Tells things from a plain background, by their pixels alone.

use image::{RgbImage, imageops};

/// A picture is searched at about this size.
const SEARCH_SIDE_PX: u32 = 384;
/// In the channel that differs most: how near its border's usual colour the background starts, how much
/// it changes from one pixel to the next, and how far shading and shadows take it in all.
const NEAR_BORDER: u8 = 40;
const SMOOTH_STEP: u8 = 6;
const FURTHEST: u8 = 110;
/// With less of the border than this in the background, the picture has no plain one.
const PLAIN_BORDER_SHARE: f32 = 0.8;
/// Of the picture, and of its largest figure.
const MIN_SHARE: f32 = 0.002;
const MIN_SHARE_OF_LARGEST: f32 = 0.08;
const JOINED_GAP_PX: u32 = 1;
const MAX_FIGURES: usize = 8;

pub(crate) struct Figures {
    /// The picture at the size that was searched.
    pub small: RgbImage,
    pub background: [u8; 3],
    /// The pixels of each, in `small`.
    pub each: Vec<Vec<[u32; 2]>>,
}

pub(crate) fn gap(a: [u8; 3], b: [u8; 3]) -> u8 {
    (0..3).map(|channel| a[channel].abs_diff(b[channel])).max().unwrap_or(0)
}

/// Claims every unclaimed pixel that can be reached from `seeds` by steps that `passes` allows.
fn flood(
    claimed: &mut [bool],
    width: u32,
    seeds: impl Iterator<Item = [u32; 2]>,
    passes: impl Fn([u32; 2], [u32; 2]) -> bool,
) -> Vec<[u32; 2]> {
    let height = claimed.len() as u32 / width;
    let mut claim = |[x, y]: [u32; 2]| !std::mem::replace(&mut claimed[(y * width + x) as usize], true);
    let (mut found, mut next): (Vec<_>, _) = (seeds.filter(|&seed| claim(seed)).collect(), 0);
    while let Some(&[x, y]) = found.get(next) {
        let around = [[x.wrapping_sub(1), y], [x + 1, y], [x, y.wrapping_sub(1)], [x, y + 1]].into_iter();
        found.extend(around.filter(|&to| to[0] < width && to[1] < height && passes([x, y], to) && claim(to)));
        next += 1;
    }
    found
}

/// The first pixel and the one after the last, along an axis.
pub(crate) fn span(figure: &[[u32; 2]], axis: usize) -> [u32; 2] {
    figure.iter().fold([u32::MAX, 0], |[low, high], at| [low.min(at[axis]), high.max(at[axis] + 1)])
}

/// A label of the background's colour cuts a bottle in pieces, whose boxes overlap or nearly touch.
fn join_overlapping(each: &mut Vec<Vec<[u32; 2]>>) {
    let overlap = |a: &[[u32; 2]], b: &[[u32; 2]]| {
        (0..2)
            .map(|axis| (span(a, axis), span(b, axis)))
            .all(|(a, b)| a[0] <= b[1] + JOINED_GAP_PX && b[0] <= a[1] + JOINED_GAP_PX)
    };
    for mut figure in std::mem::take(each) {
        while let Some(other) = each.iter().position(|other| overlap(&figure, other)) {
            figure.extend(each.remove(other));
        }
        each.push(figure);
    }
}

impl Figures {
    /// None are found in a cluttered picture.
    pub fn of(picture: &RgbImage) -> Self {
        let shrink = picture.width().max(picture.height()).div_ceil(SEARCH_SIDE_PX);
        let (width, height) = (picture.width().div_ceil(shrink), picture.height().div_ceil(shrink));
        let small = imageops::thumbnail(picture, width, height);
        let colour = |[x, y]: [u32; 2]| small.get_pixel(x, y).0;
        let all = || (0..height).flat_map(|y| (0..width).map(move |x| [x, y]));
        let border: Vec<_> =
            all().filter(|&[x, y]| x == 0 || y == 0 || x == width - 1 || y == height - 1).collect();
        let background = std::array::from_fn(|channel| {
            let mut values: Vec<_> = border.iter().map(|&at| colour(at)[channel]).collect();
            *values.select_nth_unstable(border.len() / 2).1
        });

        let mut claimed = vec![false; (width * height) as usize];
        let seeds = border.iter().copied().filter(|&at| gap(colour(at), background) < NEAR_BORDER);
        let is_plain = seeds.clone().count() as f32 > PLAIN_BORDER_SHARE * border.len() as f32;
        flood(&mut claimed, width, seeds, |from, to| {
            let from_background = gap(colour(to), background);
            from_background <= 2 * SMOOTH_STEP
                || from_background < FURTHEST && gap(colour(from), colour(to)) <= SMOOTH_STEP
        });
        let figures = all()
            .filter(|_| is_plain)
            .map(|seed| flood(&mut claimed, width, [seed].into_iter(), |_, _| true));
        let mut each: Vec<_> =
            figures.filter(|pixels| pixels.len() as f32 > MIN_SHARE * (width * height) as f32).collect();
        join_overlapping(&mut each);
        let largest = each.iter().map(Vec::len).max().unwrap_or(0);
        each.retain(|pixels| pixels.len() as f32 > MIN_SHARE_OF_LARGEST * largest as f32);
        if each.len() > MAX_FIGURES {
            each.clear();
        }
        Self { small, background, each }
    }

    /// The commonest colour of a figure. A coloured thing with white or grey parts goes by its colour.
    pub fn colour_name(&self, figure: &[[u32; 2]]) -> &'static str {
        let names: Vec<_> = figure.iter().map(|&[x, y]| colour_name(self.small.get_pixel(x, y).0)).collect();
        let votes = |name: &&str| {
            names.iter().filter(|own| *own == name).count() * if COLOURS[..3].contains(name) { 1 } else { 4 }
        };
        COLOURS.into_iter().max_by_key(votes).expect("there are colours")
    }
}

/// The first three have no hue.
pub const COLOURS: [&str; 11] =
    ["black", "grey", "white", "red", "orange", "brown", "yellow", "green", "blue", "purple", "pink"];

fn colour_name(pixel: [u8; 3]) -> &'static str {
    let [red, green, blue] = pixel.map(|value| f32::from(value) / 255.0);
    let (most, least) = (red.max(green).max(blue), red.min(green).min(blue));
    let hue_deg =
        (3f32.sqrt() * (green - blue)).atan2(2.0 * red - green - blue).to_degrees().rem_euclid(360.0);
    match hue_deg {
        _ if most < 0.12 => "black",
        _ if most - least < 0.35 * most => {
            ["black", "grey", "white"][usize::from(most > 0.25) + usize::from(most > 0.65)]
        }
        12.0..45.0 => {
            if most < 0.65 {
                "brown"
            } else {
                "orange"
            }
        }
        45.0..70.0 => "yellow",
        70.0..175.0 => "green",
        175.0..255.0 => "blue",
        255.0..305.0 => "purple",
        305.0..345.0 => "pink",
        _ => "red",
    }
}
