//! One layer of long short-term memory. Its gates are in the order input, forget, output, candidate.

use burn::{
    module::{Module, Param},
    nn::Linear,
    tensor::{Tensor, activation::sigmoid},
};
use rayon::prelude::*;
use tutelage_core::seed::Rng;
use wide::f32x8;

use super::{
    cpu::{self, VALUES_PER_TASK, Values, fused, matrix},
    linear,
};

/// `f32x8::exp` gives zero beyond about this, on either side.
const EXP_LIMIT: f32 = 87.0;

#[derive(Debug, Module)]
pub struct Lstm {
    input: Linear,
    recurrence: Param<Tensor<2>>,
}

/// What one step hands to the next.
#[derive(Clone)]
pub struct Carry {
    pub output: Tensor<2>,
    cell: Tensor<2>,
}

impl Lstm {
    pub fn new(inputs: usize, width: usize, rng: &mut Rng) -> Self {
        Self {
            input: linear(inputs, 4 * width, 1.0, rng),
            recurrence: linear(width, 4 * width, 0.5, rng).weight,
        }
    }

    /// Whole sequences, from nothing. The rows are every sequence's first step, then every second, and so on.
    pub fn forward(&self, inputs: Tensor<2>, sequences: usize) -> Tensor<2> {
        let unroll = if cpu::holds(&inputs) { on_cpu } else { anywhere };
        unroll([self.input.forward(inputs), self.recurrence.val()], sequences)
    }

    pub fn step(&self, inputs: Tensor<2>, carry: Option<Carry>) -> Carry {
        advance(self.input.forward(inputs), self.recurrence.val(), carry)
    }
}

fn advance(drive: Tensor<2>, recurrence: Tensor<2>, carry: Option<Carry>) -> Carry {
    let width = recurrence.dims()[0];
    let gates =
        carry.iter().fold(drive, |drive, carry| drive + carry.output.clone().matmul(recurrence.clone()));
    let [input, forget, output, candidate] =
        [0, 1, 2, 3].map(|gate| gates.clone().narrow(1, gate * width, width));
    let cell = carry
        .into_iter()
        .fold(sigmoid(input) * candidate.tanh(), |new, carry| new + sigmoid(forget.clone()) * carry.cell);
    Carry { output: sigmoid(output) * cell.clone().tanh(), cell }
}

fn anywhere([drives, recurrence]: [Tensor<2>; 2], sequences: usize) -> Tensor<2> {
    let mut carry = None;
    let outputs = drives.split(sequences, 0).into_iter().map(|drive| {
        let next = advance(drive, recurrence.clone(), carry.take());
        carry.insert(next).output.clone()
    });
    Tensor::cat(outputs.collect(), 0)
}

/// The sigmoid for a `reach` of 1, and tanh for 2.
fn squash(values: &mut [f32], reach: f32) {
    let curve = |lanes: [f32; 8]| {
        let exponent = (f32x8::from(lanes) * -reach).min(EXP_LIMIT.into());
        (f32x8::splat(reach) / (exponent.exp() + 1.0) + (1.0 - reach)).to_array()
    };
    let (whole, rest) = values.as_chunks_mut();
    whole.iter_mut().for_each(|lanes| *lanes = curve(*lanes));
    rest.iter_mut().for_each(|value| *value = curve([*value; 8])[0]);
}

/// The first `N` stretches of this width.
fn parts<const N: usize>(row: &[f32], width: usize) -> [&[f32]; N] {
    std::array::from_fn(|part| &row[part * width..][..width])
}

fn on_cpu(inputs: [Tensor<2>; 2], sequences: usize) -> Tensor<2> {
    fused(inputs, |[drives, recurrence]| {
        let (rows, width) = (drives.dims()[0], recurrence.dims()[0]);
        let (drives, rows_per_task) = (Values::of(&drives), VALUES_PER_TASK / (4 * width));
        // For each step and sequence: the four gates, the cell and its tanh. A step of zeros comes first.
        let (kept, step_size) = (6 * width, 6 * width * sequences);
        let (mut states, mut outputs) = (vec![0.0; (sequences + rows) * kept], vec![0.0; rows * width]);
        let mut feedback: Option<Values> = None;
        for (step, outputs) in outputs.chunks_mut(sequences * width).enumerate() {
            let (before, now) = states[step * step_size..].split_at_mut(step_size);
            let each =
                outputs.par_chunks_mut(width).zip(now.par_chunks_mut(kept)).with_min_len(rows_per_task);
            each.enumerate().for_each(|(sequence, (outputs, state))| {
                let (gates, cells) = state.split_at_mut(4 * width);
                gates.copy_from_slice(&drives[(step * sequences + sequence) * 4 * width..][..4 * width]);
                if let Some(feedback) = &feedback {
                    gates
                        .iter_mut()
                        .zip(&feedback[sequence * 4 * width..])
                        .for_each(|(gate, value)| *gate += value);
                }
                squash(&mut gates[..3 * width], 1.0);
                squash(&mut gates[3 * width..], 2.0);
                let ([input, forget, output, candidate], [.., old]) =
                    (parts(gates, width), parts::<5>(&before[sequence * kept..], width));
                let (cell, squashed) = cells.split_at_mut(width);
                (0..width).for_each(|i| cell[i] = input[i] * candidate[i] + forget[i] * old[i]);
                squashed.copy_from_slice(cell);
                squash(squashed, 2.0);
                outputs
                    .iter_mut()
                    .zip(output.iter().zip(squashed))
                    .for_each(|(result, (gate, cell))| *result = gate * *cell);
            });
            let is_last = (step + 1) * sequences == rows;
            feedback =
                (!is_last).then(|| Values::of(&matrix(outputs.to_vec(), width).matmul(recurrence.clone())));
        }

        let outputs = matrix(outputs, width);
        let result = outputs.clone();
        let back = move |gradient: Tensor<2>| {
            let (mut of_drives, mut of_cells) = (vec![0.0; rows * 4 * width], vec![0.0; sequences * width]);
            let mut from_next: Option<Tensor<2>> = None;
            for (step, of_gates) in of_drives.chunks_mut(sequences * 4 * width).enumerate().rev() {
                let own = gradient.clone().narrow(0, step * sequences, sequences);
                let of_outputs = Values::of(&from_next.into_iter().fold(own, |own, next| next + own));
                let each = of_gates
                    .par_chunks_mut(4 * width)
                    .zip(of_cells.par_chunks_mut(width))
                    .with_min_len(rows_per_task);
                each.enumerate().for_each(|(sequence, (of_gates, of_cell))| {
                    let before = &states[step * step_size + sequence * kept..];
                    let ([input, forget, output, candidate, _, squashed], [.., old]) =
                        (parts(&before[step_size..], width), parts::<5>(before, width));
                    let ([of_result], of_cell) =
                        (parts(&of_outputs[sequence * width..], width), &mut of_cell[..width]);
                    (0..width).for_each(|i| {
                        of_cell[i] += of_result[i] * output[i] * (1.0 - squashed[i] * squashed[i])
                    });
                    let mut of_gates = of_gates.chunks_mut(width);
                    for (gate, factor, pull) in
                        [(input, candidate, &*of_cell), (forget, old, of_cell), (output, squashed, of_result)]
                    {
                        let results = of_gates
                            .next()
                            .expect("there are four gates")
                            .iter_mut()
                            .zip(gate)
                            .zip(factor.iter().zip(pull));
                        results.for_each(|((result, gate), (factor, pull))| {
                            *result = pull * factor * gate * (1.0 - gate)
                        });
                    }
                    let of_candidate = &mut of_gates.next().expect("there are four gates")[..width];
                    (0..width).for_each(|i| {
                        of_candidate[i] = of_cell[i] * input[i] * (1.0 - candidate[i] * candidate[i])
                    });
                    (0..width).for_each(|i| of_cell[i] *= forget[i]);
                });
                from_next = (step > 0)
                    .then(|| matrix(of_gates.to_vec(), 4 * width).matmul(recurrence.clone().transpose()));
            }
            let (of_drives, fed) = (matrix(of_drives, 4 * width), rows - sequences);
            let of_recurrence = (fed > 0).then(|| {
                outputs
                    .clone()
                    .narrow(0, 0, fed)
                    .transpose()
                    .matmul(of_drives.clone().narrow(0, sequences, fed))
            });
            [Some(of_drives), of_recurrence]
        };
        (result, back)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_cpu_agrees_with_burns_own() {
        for (steps, sequences, width) in [(10, 3, 11), (2, 1, 8)] {
            cpu::assert_same(
                [[steps * sequences, 4 * width], [width, 4 * width]],
                |inputs| on_cpu(inputs, sequences),
                |inputs| anywhere(inputs, sequences),
            );
        }
    }
}
