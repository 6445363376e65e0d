//! Where training runs. Policies are always saved from the CPU and work there.

use std::{panic, str::FromStr};

use burn::tensor::{self, Tensor};
use tutelage_core::{Error, Result, choose};

#[derive(Clone, Copy, Debug, Default, Eq, PartialEq)]
pub enum Device {
    #[default]
    Cpu,
    /// Vulkan, Metal or DirectX 12.
    Wgpu,
    Cuda,
}

impl FromStr for Device {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let device =
            choose("device", name, &[("cpu", Self::Cpu), ("wgpu", Self::Wgpu), ("cuda", Self::Cuda)])?;
        let feature = name.trim().to_lowercase();
        device.built_in().map(|_| device).ok_or(format!(
            "this Tutelage was built without it; build it with `--features {feature}`, or use cpu"
        ))
    }
}

impl Device {
    fn built_in(self) -> Option<fn() -> tensor::Device> {
        match self {
            Self::Cpu => Some(tensor::Device::flex),
            #[cfg(feature = "wgpu")]
            Self::Wgpu => Some(|| tensor::Device::wgpu(Default::default())),
            #[cfg(feature = "cuda")]
            Self::Cuda => Some(|| tensor::Device::cuda(0)),
            #[cfg(not(all(feature = "wgpu", feature = "cuda")))]
            _ => None,
        }
    }

    pub fn check(self) -> Result<()> {
        self.open().map(drop)
    }

    pub(super) fn open(self) -> Result<tensor::Device> {
        if self == Self::Cpu {
            return Ok(tensor::Device::flex());
        }
        // Burn tells of a missing driver or card only by panicking when it is first used.
        let hook = panic::take_hook();
        panic::set_hook(Box::new(|_| {}));
        let tried = panic::catch_unwind(|| {
            let device = self.built_in()?();
            Tensor::<1>::ones([2], &device).sum().into_scalar::<f32>();
            Some(device)
        });
        panic::set_hook(hook);
        tried
            .ok()
            .flatten()
            .ok_or_else(|| Error::input("--device", "no such GPU answers; check its driver, or use cpu"))
    }
}
