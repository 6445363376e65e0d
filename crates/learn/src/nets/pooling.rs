//! ResNet's max pooling.

use burn::tensor::{Tensor, module::max_pool2d, ops::MaxPoolOptions};
use rayon::prelude::*;

use super::{
    Maps,
    convolution::Window,
    cpu::{self, Values, fused, matrix},
};

const WINDOW: Window = Window { size: 3, stride: 2 };

pub(super) fn max_pool(Maps { values, side }: Maps) -> Maps {
    let pool = if cpu::holds(&values) { on_cpu } else { anywhere };
    Maps { values: pool([values], side), side: WINDOW.side_after(side) }
}

fn anywhere([values]: [Tensor<2>; 1], side: usize) -> Tensor<2> {
    let options = MaxPoolOptions::new([WINDOW.size; 2])
        .with_stride([WINDOW.stride; 2])
        .with_padding([WINDOW.padding(); 2]);
    Maps::channels_last(max_pool2d(Maps { values, side }.channels_first(), options))
}

fn on_cpu(inputs: [Tensor<2>; 1], side: usize) -> Tensor<2> {
    fused(inputs, |[pixels]| {
        let ([count, channels], stops) = (pixels.dims(), WINDOW.side_after(side));
        let (before, after) = (side * side * channels, stops * stops * channels);
        let mut highest = vec![f32::MIN; count / side.pow(2) * after];
        let mut sources = vec![0u32; highest.len()];
        let pixels = Values::of(&pixels);
        let pictures =
            (highest.par_chunks_mut(after), sources.par_chunks_mut(after), pixels.par_chunks(before));
        pictures.into_par_iter().for_each(|(highest, sources, pixels)| {
            for (stop, (highest, sources)) in
                highest.chunks_mut(channels).zip(sources.chunks_mut(channels)).enumerate()
            {
                let [lines, columns] = [stop / stops, stop % stops].map(|stop| WINDOW.cover(stop, side).0);
                for pixel in lines.flat_map(|line| columns.clone().map(move |column| line * side + column)) {
                    for ((highest, source), &value) in
                        highest.iter_mut().zip(&mut *sources).zip(&pixels[pixel * channels..])
                    {
                        (*highest, *source) =
                            if value > *highest { (value, pixel as u32) } else { (*highest, *source) };
                    }
                }
            }
        });

        let back = move |gradient: Tensor<2>| {
            let (mut sums, gradient) = (vec![0.0; count * channels], Values::of(&gradient));
            let pictures =
                (sums.par_chunks_mut(before), sources.par_chunks(after), gradient.par_chunks(after));
            pictures.into_par_iter().for_each(|(sums, sources, gradient)| {
                for (sources, gradient) in sources.chunks(channels).zip(gradient.chunks(channels)) {
                    for (channel, (&source, value)) in sources.iter().zip(gradient).enumerate() {
                        sums[source as usize * channels + channel] += value;
                    }
                }
            });
            [Some(matrix(sums, channels))]
        };
        (matrix(highest, channels), back)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_cpu_agrees_with_burns_own() {
        for side in [2, 7, 10] {
            cpu::assert_same(
                [[3 * side * side, 5]],
                |inputs| on_cpu(inputs, side),
                |inputs| anywhere(inputs, side),
            );
        }
    }
}
