//! robomimic's picture encoder: ResNet-18, then a spatial softmax that turns its maps into points.

use burn::{
    module::Module,
    nn::Linear,
    tensor::{
        Tensor,
        activation::{relu, softmax},
    },
};
use tutelage_core::seed::Rng;

use super::{
    Convolution, Maps, linear,
    normalisation::{Normalisation, Then},
    pooling::max_pool,
    rows,
};

/// Of each block's output. A block that widens also halves the side.
const CHANNELS: [usize; 8] = [64, 64, 128, 128, 256, 256, 512, 512];
const POINTS: usize = 32;

#[derive(Debug, Module)]
struct Layer {
    convolution: Convolution,
    normalisation: Normalisation,
}

impl Layer {
    fn new(inputs: usize, outputs: usize, size: usize, stride: usize, rng: &mut Rng) -> Self {
        Self {
            convolution: Convolution::new(inputs, outputs, size, stride, rng),
            normalisation: Normalisation::new(outputs),
        }
    }

    fn forward(&self, maps: Maps, then: Then) -> Maps {
        let Maps { values, side } = self.convolution.forward(maps);
        Maps { values: self.normalisation.forward(values, then), side }
    }
}

#[derive(Debug, Module)]
struct Block {
    first: Layer,
    second: Layer,
    shortcut: Option<Layer>,
}

impl Block {
    fn new(inputs: usize, outputs: usize, rng: &mut Rng) -> Self {
        let stride = outputs / inputs;
        Self {
            first: Layer::new(inputs, outputs, 3, stride, rng),
            second: Layer::new(outputs, outputs, 3, 1, rng),
            shortcut: (stride > 1).then(|| Layer::new(inputs, outputs, 1, stride, rng)),
        }
    }

    fn forward(&self, maps: Maps) -> Maps {
        let shortcut =
            self.shortcut.iter().fold(maps.clone(), |maps, layer| layer.forward(maps, Then::Nothing));
        self.second.forward(self.first.forward(maps, Then::Rectify), Then::AddAndRectify(shortcut.values))
    }
}

#[derive(Debug, Module)]
pub struct Keypoints {
    stem: Layer,
    blocks: Vec<Block>,
    heat: Linear,
    head: Linear,
}

impl Keypoints {
    pub const FEATURES: usize = 64;

    pub fn new(rng: &mut Rng) -> Self {
        Self {
            stem: Layer::new(3, CHANNELS[0], 7, 2, rng),
            blocks: (0..CHANNELS.len())
                .map(|i| Block::new(CHANNELS[i.saturating_sub(1)], CHANNELS[i], rng))
                .collect(),
            heat: linear(CHANNELS[CHANNELS.len() - 1], POINTS, 0.5, rng),
            head: linear(2 * POINTS, Self::FEATURES, 1.0, rng),
        }
    }

    /// A row of features for each picture.
    pub fn forward(&self, pictures: Maps) -> Tensor<2> {
        let maps = max_pool(self.stem.forward(pictures, Then::Rectify));
        let Maps { values, side } = self.blocks.iter().fold(maps, |maps, block| block.forward(maps));
        let (device, pixels) = (values.device(), side * side);
        let pictures = values.dims()[0] / pixels;
        let heat = self.heat.forward(values).reshape([pictures, pixels, POINTS]).swap_dims(1, 2);
        let across = |place: usize| 2.0 * place as f32 / (side - 1).max(1) as f32 - 1.0;
        let places = rows(
            (0..pixels).flat_map(|pixel| [pixel % side, pixel / side].map(across)).collect(),
            2,
            &device,
        );
        let points = softmax(heat.reshape([pictures * POINTS, pixels]), 1).matmul(places);
        relu(self.head.forward(points.reshape([pictures, 2 * POINTS])))
    }
}
