//! Convolution, as the product of each patch of pixels with a matrix.

use std::ops::Range;

use burn::{
    module::{Module, Param},
    tensor::{Tensor, module::conv2d, ops::ConvOptions},
};
use rayon::prelude::*;
use tutelage_core::seed::Rng;

use super::{
    cpu::{self, Values, fused, matrix},
    linear,
};

/// So many patches stay in the cache, and still make a product large enough to be efficient.
const PATCHES_PER_TASK: usize = 720;

/// Square pictures, with a row for each pixel and a column for each channel.
#[derive(Clone)]
pub struct Maps {
    pub values: Tensor<2>,
    pub side: usize,
}

impl Maps {
    /// As Burn's own operations take them.
    pub(super) fn channels_first(self) -> Tensor<4> {
        let [pixels, channels] = self.values.dims();
        self.values.reshape([pixels / self.side.pow(2), self.side, self.side, channels]).permute([0, 3, 1, 2])
    }

    pub(super) fn channels_last(maps: Tensor<4>) -> Tensor<2> {
        let [pictures, channels, side, _] = maps.dims();
        maps.permute([0, 2, 3, 1]).reshape([pictures * side * side, channels])
    }
}

/// A square that slides over a picture, which is padded to keep it centred.
#[derive(Clone, Copy, Debug)]
pub(super) struct Window {
    pub size: usize,
    pub stride: usize,
}

impl Window {
    pub fn padding(self) -> usize {
        (self.size - 1) / 2
    }

    pub fn side_after(self, side: usize) -> usize {
        (side + 2 * self.padding() - self.size) / self.stride + 1
    }

    /// At this stop along a side: the pixels that it covers, and how far into the window they begin.
    pub fn cover(self, stop: usize, side: usize) -> (Range<usize>, usize) {
        let (corner, padding) = (stop * self.stride, self.padding());
        (
            corner.saturating_sub(padding)..(corner + self.size - padding).min(side),
            padding.saturating_sub(corner),
        )
    }

    /// Each stretch of values that lies in one piece in both: its place in the pictures, and its start in the patches.
    fn stretches(
        self,
        pictures: usize,
        side: usize,
        channels: usize,
        mut visit: impl FnMut(Range<usize>, usize),
    ) {
        let (stops, mut patch) = (self.side_after(side), 0);
        for picture in 0..pictures {
            for (lines, top) in (0..stops).map(|stop| self.cover(stop, side)) {
                for (columns, left) in (0..stops).map(|stop| self.cover(stop, side)) {
                    for (line, down) in lines.clone().zip(top..) {
                        let start = ((picture * side + line) * side + columns.start) * channels;
                        let place = ((patch * self.size + down) * self.size + left) * channels;
                        visit(start..start + columns.len() * channels, place);
                    }
                    patch += 1;
                }
            }
        }
    }

    fn patches(self, pixels: &[f32], side: usize, channels: usize) -> Tensor<2> {
        let (pictures, length) = (pixels.len() / (side * side * channels), self.size.pow(2) * channels);
        let all = pictures * self.side_after(side).pow(2) * length;
        let mut patches = Vec::with_capacity(all);
        self.stretches(pictures, side, channels, |stretch, place| {
            patches.resize(place, 0.0);
            patches.extend_from_slice(&pixels[stretch]);
        });
        patches.resize(all, 0.0);
        matrix(patches, length)
    }

    fn add_patches(self, patches: &[f32], pixels: &mut [f32], side: usize, channels: usize) {
        self.stretches(pixels.len() / (side * side * channels), side, channels, |stretch, place| {
            pixels[stretch].iter_mut().zip(&patches[place..]).for_each(|(pixel, value)| *pixel += value);
        });
    }
}

#[derive(Debug, Module)]
pub struct Convolution {
    /// A row for each line, column and channel of a patch.
    weight: Param<Tensor<2>>,
    #[module(skip)]
    window: Window,
}

impl Convolution {
    pub fn new(inputs: usize, outputs: usize, size: usize, stride: usize, rng: &mut Rng) -> Self {
        let weight = linear(size * size * inputs, outputs, std::f32::consts::SQRT_2, rng).weight;
        Self { weight, window: Window { size, stride } }
    }

    pub fn forward(&self, Maps { values, side }: Maps) -> Maps {
        let convolve = if cpu::holds(&values) { on_cpu } else { anywhere };
        Maps {
            values: convolve([values, self.weight.val()], side, self.window),
            side: self.window.side_after(side),
        }
    }
}

fn anywhere([values, weight]: [Tensor<2>; 2], side: usize, window: Window) -> Tensor<2> {
    let shape = [window.size, window.size, values.dims()[1], weight.dims()[1]];
    let options = ConvOptions::new([window.stride; 2], [window.padding(); 2], [1; 2], 1);
    let weight = weight.reshape(shape).permute([3, 2, 0, 1]);
    Maps::channels_last(conv2d(Maps { values, side }.channels_first(), weight, None, options))
}

fn on_cpu(inputs: [Tensor<2>; 2], side: usize, window: Window) -> Tensor<2> {
    let is_first_layer = !inputs[0].is_autodiff() || !inputs[0].is_tracked();
    fused(inputs, |[pixels, weight]| {
        let ([count, channels], outputs) = (pixels.dims(), weight.dims()[1]);
        let (pictures, stops) = (count / side.pow(2), window.side_after(side).pow(2));
        let pictures_per_task = pictures.div_ceil((pictures * stops).div_ceil(PATCHES_PER_TASK));
        let (pixels, task) = (Values::of(&pixels), pictures_per_task * side * side * channels);
        let mut output = vec![0.0; pictures * stops * outputs];
        let tasks = output.par_chunks_mut(pictures_per_task * stops * outputs).zip(pixels.par_chunks(task));
        tasks.for_each(|(output, pixels)| {
            output
                .copy_from_slice(&Values::of(&window.patches(pixels, side, channels).matmul(weight.clone())));
        });

        let back = move |gradient: Tensor<2>| {
            let share = |index: usize, pixels: &[f32]| {
                let pictures = pixels.len() / (side * side * channels);
                gradient.clone().narrow(0, index * pictures_per_task * stops, pictures * stops)
            };
            let of_weight = pixels.par_chunks(task).enumerate().map(|(index, pixels)| {
                window.patches(pixels, side, channels).transpose().matmul(share(index, pixels))
            });
            let of_weight = of_weight.collect::<Vec<_>>().into_iter().reduce(|sum, part| sum + part);
            let of_pixels = (!is_first_layer).then(|| {
                let mut sums = vec![0.0; pixels.len()];
                sums.par_chunks_mut(task).enumerate().for_each(|(index, sums)| {
                    let patches = share(index, sums).matmul(weight.clone().transpose());
                    window.add_patches(&Values::of(&patches), sums, side, channels);
                });
                matrix(sums, channels)
            });
            [of_pixels, of_weight]
        };
        (matrix(output, outputs), back)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_cpu_agrees_with_burns_own() {
        for (size, stride, side, pictures) in
            [(3, 1, 6, 45), (7, 2, 11, 3), (4, 2, 8, 2), (1, 2, 5, 2), (3, 2, 1, 4)]
        {
            let window = Window { size, stride };
            cpu::assert_same(
                [[pictures * side * side, 3], [size * size * 3, 5]],
                |inputs| on_cpu(inputs, side, window),
                |inputs| anywhere(inputs, side, window),
            );
        }
    }
}
