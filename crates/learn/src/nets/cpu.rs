//! Loops over a tensor's values as operations in Burn's graph.

use std::{fmt, ops::Deref, sync::Arc};

use burn::{
    backend::{
        Autodiff, Flex,
        autodiff::{
            checkpoint::{base::Checkpointer, strategy::NoCheckpointing},
            grads::Gradients,
            ops::{Backward, Ops, OpsKind},
        },
        flex::FlexTensor,
    },
    tensor::{Device, Tensor},
};

/// Enough to be worth a thread. Work is split by size alone, so sums do not depend on the number of cores.
pub const VALUES_PER_TASK: usize = 1 << 15;

pub fn holds<const D: usize>(tensor: &Tensor<D>) -> bool {
    tensor.device().without_autodiff() == Device::flex()
}

pub fn matrix(values: Vec<f32>, columns: usize) -> Tensor<2> {
    super::rows(values, columns, &Device::flex())
}

fn primitive<const D: usize>(tensor: Tensor<D>) -> FlexTensor {
    tensor.without_autodiff().try_into_primitive::<Flex>().expect("the tensor is on the CPU")
}

/// A tensor's values row by row, without a copy if they already lie so.
pub struct Values(FlexTensor);

impl Values {
    pub fn of<const D: usize>(tensor: &Tensor<D>) -> Self {
        let own = primitive(tensor.clone());
        Self(if own.as_slice::<f32>().is_some() { own } else { own.to_contiguous() })
    }
}

impl Deref for Values {
    type Target = [f32];

    fn deref(&self) -> &[f32] {
        self.0.as_slice().expect("the values lie in order")
    }
}

/// From the output's gradient to each input's. `None` will do for an input that needs none.
type Pullback<const N: usize> = dyn Fn(Tensor<2>) -> [Option<Tensor<2>>; N] + Send + Sync;

#[derive(Clone)]
struct Fused<const N: usize>(Arc<Pullback<N>>);

impl<const N: usize> fmt::Debug for Fused<N> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("Fused")
    }
}

impl<const N: usize> Backward<Flex, N> for Fused<N> {
    type State = ();

    fn backward(self, ops: Ops<(), N>, gradients: &mut Gradients, _: &mut Checkpointer) {
        let pulled = self.0(Tensor::from_primitive::<Flex>(gradients.consume::<Flex>(&ops.node)));
        for (parent, gradient) in ops.parents.into_iter().zip(pulled) {
            if let Some((parent, gradient)) = parent.zip(gradient) {
                gradients.register::<Flex>(parent.id, primitive(gradient));
            }
        }
    }
}

/// Runs `forward` on plain tensors. It gives the output and the way back from it, which joins the graph in training.
pub fn fused<const N: usize, Back>(
    inputs: [Tensor<2>; N],
    forward: impl FnOnce([Tensor<2>; N]) -> (Tensor<2>, Back),
) -> Tensor<2>
where
    Back: Fn(Tensor<2>) -> [Option<Tensor<2>>; N] + Send + Sync + 'static,
{
    let (output, back) = forward(inputs.clone().map(Tensor::without_autodiff));
    if !inputs.iter().any(Tensor::is_autodiff) {
        return output;
    }
    let nodes = inputs.map(|input| {
        input.autodiff().try_into_primitive::<Autodiff<Flex>>().expect("the tensor is on the CPU").node()
    });
    let output = primitive(output);
    let output = match Fused(Arc::new(back)).prepare::<NoCheckpointing>(nodes).compute_bound().stateful() {
        OpsKind::Tracked(step) => step.finish((), output),
        OpsKind::UnTracked(step) => step.finish(output),
    };
    Tensor::from_primitive::<Autodiff<Flex>>(output)
}

/// Checks that two ways of computing a layer agree, on random inputs of these shapes.
#[cfg(test)]
pub fn assert_same<const N: usize>(
    shapes: [[usize; 2]; N],
    own: impl Fn([Tensor<2>; N]) -> Tensor<2>,
    burns: impl Fn([Tensor<2>; N]) -> Tensor<2>,
) {
    use rand::RngExt;

    let mut rng = tutelage_core::seed::Seed::default().rng("inputs");
    let mut random = |[rows, columns]: [usize; 2]| {
        matrix((0..rows * columns).map(|_| rng.random_range(-1.0..1.0)).collect(), columns)
    };
    let inputs = shapes.map(&mut random);
    let pull = random(own(inputs.clone()).dims());
    let results = |layer: &dyn Fn([Tensor<2>; N]) -> Tensor<2>| {
        let inputs = inputs.clone().map(|input| input.autodiff().require_grad());
        let output = layer(inputs.clone());
        let gradients = (output.clone() * pull.clone().autodiff()).sum().backward();
        inputs.iter().map(|input| input.grad(&gradients).unwrap()).chain([output.inner()]).collect::<Vec<_>>()
    };
    for (index, (own, burns)) in results(&own).into_iter().zip(results(&burns)).enumerate() {
        let [gap, size] = [own - burns.clone(), burns].map(|values| values.abs().max().into_scalar::<f32>());
        assert!(size > 0.0 && gap < 1e-4 * size, "result {index} differs by {gap} in {size}");
    }
}
