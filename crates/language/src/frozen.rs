//! The layers of a pretrained model that is never trained, so that its weights are plain tensors.

use burn::tensor::{
    Device, Tensor, bf16,
    module::{layer_norm, linear},
};
use safetensors::{Dtype, SafeTensors};
use xxhash_rust::xxh3::Xxh3;

use crate::layers::tensor;

pub struct Dense {
    /// As `[inputs, outputs]`.
    pub weight: Tensor<2>,
    bias: Option<Tensor<1>>,
}

pub struct Norm {
    scale: Tensor<1>,
    shift: Tensor<1>,
    epsilon: f64,
}

/// A PyTorch model's safetensors file, being read.
pub struct Weights<'a> {
    file: SafeTensors<'a>,
    fingerprint: Xxh3,
}

impl Dense {
    pub fn forward(&self, states: Tensor<2>) -> Tensor<2> {
        linear(states, self.weight.clone(), self.bias.clone())
    }
}

impl Norm {
    pub fn forward(&self, states: Tensor<2>) -> Tensor<2> {
        layer_norm(states, self.scale.clone(), Some(self.shift.clone()), self.epsilon)
    }
}

impl<'a> Weights<'a> {
    pub fn new(bytes: &'a [u8]) -> Result<Self, String> {
        let file = SafeTensors::deserialize(bytes)
            .map_err(|_| "model.safetensors is not a whole safetensors file")?;
        Ok(Self { file, fingerprint: Xxh3::new() })
    }

    /// Compares the XXH3 of the tensors, in the order read. Other models have the same shapes, and
    /// whatever was trained on this one would misread them without any sign.
    pub fn check(self, fingerprint: u64) -> Result<(), String> {
        let found = self.fingerprint.digest();
        (found == fingerprint)
            .ok_or(format!("its weights are damaged, or are another model's ({found:016x})"))
    }

    pub fn read(&mut self, name: &str, shape: &[usize]) -> Result<Vec<f32>, String> {
        let missing = || format!("it has no tensor {name} of shape {shape:?}");
        let view = self.file.tensor(name).ok().filter(|view| view.shape() == shape).ok_or_else(missing)?;
        let bytes = view.data();
        self.fingerprint.update(bytes);
        match view.dtype() {
            Dtype::F32 => Ok(bytes.as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes)).collect()),
            Dtype::BF16 => Ok(bytes
                .as_chunks()
                .0
                .iter()
                .map(|&bytes| bf16::from_le_bytes(bytes).to_f32_const())
                .collect()),
            _ => Err(missing()),
        }
    }

    pub fn tensor<const D: usize>(&mut self, name: &str, shape: [usize; D]) -> Result<Tensor<D>, String> {
        Ok(tensor(self.read(name, &shape)?, shape, &Device::flex()))
    }

    /// Layers with the same inputs, side by side as one. Each has a name and a number of outputs.
    pub fn dense(&mut self, parts: &[(String, usize)], inputs: usize) -> Result<Dense, String> {
        let (mut rows, mut biases) = (Vec::new(), Vec::new());
        for (name, outputs) in parts {
            rows.push(self.tensor(&format!("{name}.weight"), [*outputs, inputs])?);
            biases.extend(self.tensor(&format!("{name}.bias"), [*outputs]).ok());
        }
        // PyTorch keeps a row for each output.
        Ok(Dense {
            weight: Tensor::cat(rows, 0).transpose(),
            bias: (!biases.is_empty()).then(|| Tensor::cat(biases, 0)),
        })
    }

    pub fn norm(&mut self, name: &str, width: usize, epsilon: f64) -> Result<Norm, String> {
        Ok(Norm {
            scale: self.tensor(&format!("{name}.weight"), [width])?,
            shift: self.tensor(&format!("{name}.bias"), [width])?,
            epsilon,
        })
    }
}
