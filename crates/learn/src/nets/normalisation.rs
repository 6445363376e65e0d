//! Batch normalisation, with the shortcut and the rectifier that follow it in a residual network.

use burn::{
    module::{Module, Param, RunningState},
    tensor::{Device, Tensor, activation::relu},
};
use rayon::prelude::*;

use super::cpu::{self, VALUES_PER_TASK, Values, fused, matrix};

const EPSILON: f32 = 1e-5;
const MOMENTUM: f32 = 0.1;

#[derive(Debug, Module)]
pub(super) struct Normalisation {
    scale: Param<Tensor<2>>,
    shift: Param<Tensor<2>>,
    mean: RunningState<Tensor<2>>,
    variance: RunningState<Tensor<2>>,
}

/// What follows the normalisation.
#[derive(Clone)]
#[allow(clippy::large_enum_variant, reason = "only a GPU build's tensors are large")]
pub(super) enum Then {
    Nothing,
    Rectify,
    AddAndRectify(Tensor<2>),
}

impl Normalisation {
    pub fn new(channels: usize) -> Self {
        let row = |value: f32| Tensor::full([1, channels], value, &Device::flex());
        Self {
            scale: Param::from_tensor(row(1.0)),
            shift: Param::from_tensor(row(0.0)),
            mean: RunningState::new(row(0.0)),
            variance: RunningState::new(row(1.0)),
        }
    }

    /// Training goes by the batch's own statistics, and work by those that training saw.
    pub fn forward(&self, values: Tensor<2>, then: Then) -> Tensor<2> {
        let inputs = [values, self.scale.val(), self.shift.val()];
        if !inputs[0].is_autodiff() {
            return by_statistics(inputs, [self.mean.value(), self.variance.value()], then);
        }
        let (output, statistics) =
            if cpu::holds(&inputs[0]) { on_cpu(inputs, then) } else { anywhere(inputs, then) };
        for (running, new) in [&self.mean, &self.variance].into_iter().zip(statistics) {
            running.update(running.value_sync() * (1.0 - MOMENTUM) + new.autodiff().detach() * MOMENTUM);
        }
        output
    }
}

fn by_statistics(
    [values, scale, shift]: [Tensor<2>; 3],
    [mean, variance]: [Tensor<2>; 2],
    then: Then,
) -> Tensor<2> {
    let output = (values - mean) * (scale / (variance + EPSILON).sqrt()) + shift;
    match then {
        Then::Nothing => output,
        Then::Rectify => relu(output),
        Then::AddAndRectify(shortcut) => relu(output + shortcut),
    }
}

/// Also gives each channel's mean and variance.
fn anywhere(inputs: [Tensor<2>; 3], then: Then) -> (Tensor<2>, [Tensor<2>; 2]) {
    let mean = inputs[0].clone().mean_dim(0);
    let statistics = [mean.clone(), (inputs[0].clone() - mean).square().mean_dim(0)];
    (by_statistics(inputs, statistics.clone(), then), statistics)
}

/// Two sums for each channel, over rows of these. `add` is given a row's first index.
fn channel_sums(
    length: usize,
    channels: usize,
    add: impl Fn(usize, &mut [f32], &mut [f32]) + Sync,
) -> [Vec<f32>; 2] {
    let task = VALUES_PER_TASK.next_multiple_of(channels);
    let parts = (0..length.div_ceil(task)).into_par_iter().map(|index| {
        let (mut first, mut second) = (vec![0.0; channels], vec![0.0; channels]);
        (index * task..length.min((index + 1) * task))
            .step_by(channels)
            .for_each(|at| add(at, &mut first, &mut second));
        [first, second]
    });
    let parts: Vec<_> = parts.collect();
    [0, 1].map(|sum| {
        (0..channels).map(|i| parts.iter().map(|part| f64::from(part[sum][i])).sum::<f64>() as f32).collect()
    })
}

fn by_rows(length: usize, channels: usize, fill: impl Fn(usize, &mut [f32]) + Sync) -> Tensor<2> {
    let mut output = vec![0.0; length];
    let rows = output.par_chunks_mut(channels).with_min_len(VALUES_PER_TASK / channels);
    rows.enumerate().for_each(|(row, output)| fill(row * channels, output));
    matrix(output, channels)
}

fn on_cpu([values, scale, shift]: [Tensor<2>; 3], then: Then) -> (Tensor<2>, [Tensor<2>; 2]) {
    let ([rows, channels], inputs) = (values.dims(), Values::of(&values));
    let (length, count) = (inputs.len(), rows as f32);
    // Counting from the first row keeps a large mean from drowning a small variance.
    let [sums, squares] = channel_sums(length, channels, |at, sums, squares| {
        for ((sum, square), (value, first)) in
            sums.iter_mut().zip(squares).zip(inputs[at..].iter().zip(&*inputs))
        {
            (*sum, *square) = (*sum + (value - first), *square + (value - first).powi(2));
        }
    });
    let each = move |value: &dyn Fn(usize) -> f32| (0..channels).map(value).collect::<Vec<_>>();
    let mean = each(&|i| inputs[i] + sums[i] / count);
    let variance = each(&|i| (squares[i] / count - (sums[i] / count).powi(2)).max(0.0));
    let statistics = [&mean, &variance].map(|row| matrix(row.clone(), channels));

    let (floor, has_shortcut, shortcut) = match then {
        Then::Nothing => (f32::MIN, false, matrix(vec![0.0; channels], channels)),
        Then::Rectify => (0.0, false, matrix(vec![0.0; channels], channels)),
        Then::AddAndRectify(shortcut) => (0.0, true, shortcut),
    };
    let output = fused([values, scale, shift, shortcut], |[_, scale, shift, shortcut]| {
        let [scale, shift, shortcut] = [scale, shift, shortcut].map(|tensor| Values::of(&tensor));
        let per_deviation = each(&|i| (variance[i] + EPSILON).sqrt().recip());
        let slope = each(&|i| scale[i] * per_deviation[i]);
        let offset = each(&|i| shift[i] - slope[i] * mean[i]);
        let output = by_rows(length, channels, |at, output| {
            let [inputs, shortcut, slope, offset] =
                [&inputs[at..], &shortcut[at * usize::from(has_shortcut)..], &slope, &offset]
                    .map(|row| &row[..output.len()]);
            (0..output.len())
                .for_each(|i| output[i] = (inputs[i] * slope[i] + offset[i] + shortcut[i]).max(floor));
        });

        let outputs = Values::of(&output);
        let back = move |gradient: Tensor<2>| {
            let gradient = Values::of(&gradient);
            let passed = move |gradient: f32, output: f32| if output > floor { gradient } else { 0.0 };
            let row =
                |at: usize, length: usize| [&gradient, &outputs, &inputs].map(|all| &all[at..][..length]);
            let [of_shift, moments] = channel_sums(length, channels, |at, sums, moments| {
                let ([gradient, outputs, inputs], mean) = (row(at, sums.len()), &mean[..sums.len()]);
                for (i, (sum, moment)) in sums.iter_mut().zip(moments).enumerate() {
                    let gradient = passed(gradient[i], outputs[i]);
                    (*sum, *moment) = (*sum + gradient, *moment + gradient * (inputs[i] - mean[i]));
                }
            });
            let tilt = each(&|i| moments[i] * per_deviation[i].powi(2) / count);
            let level = each(&|i| of_shift[i] / count - tilt[i] * mean[i]);
            let of_values = by_rows(length, channels, |at, result| {
                let [gradient, outputs, inputs] = row(at, result.len());
                let [slope, tilt, level] = [&slope, &tilt, &level].map(|row| &row[..result.len()]);
                (0..result.len()).for_each(|i| {
                    result[i] = slope[i] * (passed(gradient[i], outputs[i]) - level[i] - tilt[i] * inputs[i]);
                });
            });
            let of_shortcut = has_shortcut.then(|| {
                by_rows(length, channels, |at, result| {
                    let [gradient, outputs, _] = row(at, result.len());
                    (0..result.len()).for_each(|i| result[i] = passed(gradient[i], outputs[i]));
                })
            });
            let of_scale = matrix(each(&|i| moments[i] * per_deviation[i]), channels);
            [Some(of_values), Some(of_scale), Some(matrix(of_shift, channels)), of_shortcut]
        };
        (output, back)
    });
    (output, statistics)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_cpu_agrees_with_burns_own() {
        let (values, row) = ([9000, 5], [1, 5]);
        for then in [Then::Nothing, Then::Rectify] {
            cpu::assert_same(
                [values, row, row],
                |inputs| on_cpu(inputs, then.clone()).0,
                |inputs| anywhere(inputs, then.clone()).0,
            );
        }
        cpu::assert_same(
            [values, row, row, values],
            |[inputs @ .., shortcut]| on_cpu(inputs, Then::AddAndRectify(shortcut)).0,
            |[inputs @ .., shortcut]| anywhere(inputs, Then::AddAndRectify(shortcut)).0,
        );
    }

    #[test]
    fn work_goes_by_the_statistics_of_training() {
        let (layer, values) = (Normalisation::new(1).train(), matrix(vec![3.0, 7.0], 1));
        (0..200).for_each(|_| drop(layer.forward(values.clone().autodiff(), Then::Nothing)));
        let output = layer.valid().forward(matrix(vec![9.0], 1), Then::Nothing).into_scalar::<f32>();
        assert!((output - 2.0).abs() < 1e-3, "{output}");
    }
}
