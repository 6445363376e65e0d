//! The model's smooth functions. Burn's CPU backend takes exponentials one at a time, which costs as much
//! as the matrix products do. So where no gradient is wanted, they are taken here, eight at a time.

use burn::tensor::{Device, Tensor, activation};
use rayon::prelude::*;
use tutelage_language::layers::{tensor, values};
use wide::f32x8;

/// Enough to be worth a thread.
const VALUES_PER_TASK: usize = 1 << 14;
/// The tanh form of GELU is x times the sigmoid of this polynomial's value.
const GELU_LINEAR: f32 = 1.595_769;
const GELU_CUBIC: f32 = 0.044_715 * GELU_LINEAR;
/// `f32x8::exp` gives zero beyond about this, on either side.
const EXP_LIMIT: f32 = 87.0;

pub(super) fn gelu(states: Tensor<2>) -> Tensor<2> {
    if states.is_autodiff() {
        let x = states.clone();
        return states * activation::sigmoid((x.clone() * x.clone() * GELU_CUBIC + GELU_LINEAR) * x);
    }
    by_rows(states, |row| {
        for lanes in row {
            let x = f32x8::from(*lanes);
            let exponent = (-(x * x * GELU_CUBIC + GELU_LINEAR) * x).min(EXP_LIMIT.into());
            *lanes = (x / (exponent.exp() + 1.0)).into();
        }
    })
}

/// Along the last axis.
pub(super) fn softmax(scores: Tensor<3>) -> Tensor<3> {
    if scores.is_autodiff() {
        return activation::softmax(scores, 2);
    }
    by_rows(scores, |row| {
        let most = row.iter().fold(f32x8::splat(f32::MIN), |most, &lanes| most.fast_max(lanes.into()));
        let (most, mut sum) = (most.to_array().into_iter().fold(f32::MIN, f32::max), f32x8::ZERO);
        for lanes in &mut *row {
            let weights = (f32x8::from(*lanes) - most).exp();
            (*lanes, sum) = (weights.into(), sum + weights);
        }
        let scale = sum.reduce_add().recip();
        row.as_flattened_mut().iter_mut().for_each(|weight| *weight *= scale);
    })
}

fn by_rows<const D: usize>(input: Tensor<D>, change: impl Fn(&mut [[f32; 8]]) + Sync) -> Tensor<D> {
    let (shape, mut all) = (input.dims(), values(input));
    let length = shape[D - 1];
    assert!(length.is_multiple_of(8));
    all.par_chunks_mut(length)
        .with_min_len(VALUES_PER_TASK / length)
        .for_each(|row| change(row.as_chunks_mut().0));
    tensor(all, shape, &Device::flex())
}

#[cfg(test)]
mod tests {
    use rand::RngExt;
    use tutelage_core::seed::Seed;

    use super::*;

    #[test]
    fn both_ways_agree_with_burns_own() {
        let mut rng = Seed::default().rng("values");
        let numbers = (0..4096).map(|i| rng.random_range(-1.0..1.0) * [3.0, 300.0][i / 2048]).collect();
        let plain: Tensor<2> = tensor(numbers, [64, 64], &Device::flex());
        let gap = |a: Tensor<2>, b: Tensor<2>| (a - b).abs().max().into_scalar::<f32>();
        for input in [plain.clone(), plain.clone().autodiff()] {
            assert!(gap(gelu(input.clone()), activation::gelu_approximate(plain.clone())) < 1e-4);
            assert!(
                gap(softmax(input.unsqueeze()).squeeze_dim(0), activation::softmax(plain.clone(), 1)) < 1e-6
            );
        }
    }
}
