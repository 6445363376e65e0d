//! Which colours a figure has, whatever the light and however much of each shows.

use image::RgbImage;

use crate::figures::gap;

/// Colours are counted on a square grid of log-chromaticities, which shading does not change.
const CELLS: usize = 32;
const CELL: f32 = 0.1;
/// Every second cell is kept, after blurring.
const STRIDE: usize = 2;
pub(crate) const LENGTH: usize = (CELLS / STRIDE).pow(2);
/// In cells: before and after the counts saturate.
const BLURS: [f32; 2] = [0.7, 1.5];
/// A cell is half full with this share of the pixels.
const HALF_FULL: f32 = 0.001;
/// A pixel that differs this much from its neighbour is a blend of two colours.
const EDGE: u8 = 8;
/// Keeps the logarithms of dark pixels steady.
const FLOOR: f32 = 4.0;
/// How far from grey the light can make a white part.
const WHITE_SPREAD: f32 = 0.2;
/// With much less white than this in the figure, the light is taken as white.
const LEAST_WHITE: f32 = 0.01;

pub(crate) fn of(picture: &RgbImage, figure: &[[u32; 2]]) -> Vec<f32> {
    let colour = |x: u32, y: u32| picture[(x, y)].0;
    let flat = figure.iter().filter(|&&[x, y]| {
        [colour(x.saturating_sub(1), y), colour(x, y.saturating_sub(1))]
            .into_iter()
            .all(|near| gap(near, colour(x, y)) < EDGE)
    });
    let samples: Vec<_> = flat.map(|&[x, y]| chromaticity_and_whiteness(colour(x, y))).collect();
    let whiteness = samples.iter().map(|(_, white)| white).sum::<f32>() + LEAST_WHITE * samples.len() as f32;
    let light =
        [0, 1].map(|axis| samples.iter().map(|(own, white)| own[axis] * white).sum::<f32>() / whiteness);

    let mut counts = vec![0.0; CELLS * CELLS];
    for (own, _) in &samples {
        let [row, column] = [0, 1].map(|axis| {
            (((own[axis] - light[axis]) / CELL + (CELLS + 1) as f32 / 2.0) as usize).min(CELLS - 1)
        });
        counts[row * CELLS + column] += 1.0 / samples.len() as f32;
    }
    let presence: Vec<_> =
        blurred(&counts, BLURS[0], 1).iter().map(|share| share / (share + HALF_FULL)).collect();
    blurred(&presence, BLURS[1], STRIDE)
}

fn chromaticity_and_whiteness(pixel: [u8; 3]) -> ([f32; 2], f32) {
    let levels = pixel.map(|value| f32::from(value) + FLOOR);
    let [red, green, blue] = levels.map(f32::ln);
    let (a, b) = ((red - green) / 2f32.sqrt(), (red + green - 2.0 * blue) / 6f32.sqrt());
    let brightness = levels.into_iter().fold(f32::MAX, f32::min) / 128.0;
    ([a, b], brightness.powi(2) * (-(a.hypot(b) / WHITE_SPREAD).powi(2) / 2.0).exp())
}

fn blurred(grid: &[f32], deviation: f32, stride: usize) -> Vec<f32> {
    let weight = |distance: usize| {
        (-(distance as f32 / deviation).powi(2) / 2.0).exp() / (deviation * std::f32::consts::TAU.sqrt())
    };
    let weights: [f32; CELLS] = std::array::from_fn(weight);
    // Blurs each row, and makes it a column.
    let pass = |rows: &[f32]| -> Vec<f32> {
        let at = |place: usize, row: &[f32]| {
            (0..CELLS).map(|cell| row[cell] * weights[cell.abs_diff(place)]).sum()
        };
        (0..CELLS)
            .step_by(stride)
            .flat_map(|place| rows.chunks(CELLS).map(move |row| at(place, row)))
            .collect()
    };
    pass(&pass(grid))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::index::similarity;

    /// A brown thing with a white label, on which a mark covers `mark_rows` of the 100.
    fn palette(mark: [f32; 3], mark_rows: u32, light: [f32; 3]) -> Vec<f32> {
        let picture = RgbImage::from_fn(8, 100, |_, y| {
            let colour = if y < mark_rows {
                mark
            } else if y < 40 {
                [200.0; 3]
            } else {
                [110.0, 60.0, 20.0]
            };
            [0, 1, 2].map(|channel| (colour[channel] * light[channel]) as u8).into()
        });
        of(&picture, &(0..800).map(|pixel| [pixel % 8, pixel / 8]).collect::<Vec<_>>())
    }

    #[test]
    fn a_marks_colour_counts_and_its_size_and_the_light_hardly_do() {
        let (green, blue) = ([30.0, 140.0, 70.0], [30.0, 90.0, 190.0]);
        let own = palette(green, 5, [1.0; 3]);
        let likeness = |other: Vec<f32>| {
            similarity(&own, &other) / (similarity(&own, &own) * similarity(&other, &other)).sqrt()
        };
        assert!(likeness(palette(green, 15, [0.9, 0.8, 0.7])) > 0.96);
        assert!(likeness(palette(blue, 5, [1.0; 3])) < 0.85);
    }
}
