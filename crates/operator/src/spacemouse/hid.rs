//! Finding and opening SpaceMice through `hidapi`, and what to tell someone whose device will not open.

use std::{ffi::CString, str::FromStr};

use hidapi::{HidApi, HidDevice};
use serde::Serialize;

/// Logitech, who made the early models, and 3Dconnexion. Other makers' multi-axis reports differ.
const VENDORS: [u16; 2] = [0x046d, 0x256f];
/// Generic Desktop, Multi-axis Controller.
const USAGE: (u16, u16) = (1, 8);
const READ_TIMEOUT_MS: i32 = 50;

/// A vendor and a product, written as `256f:c635`.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub struct DeviceId(u16, u16);

impl FromStr for DeviceId {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let number = |digits: &str| u16::from_str_radix(digits.trim(), 16).ok();
        let id =
            text.split_once(':').and_then(|(vendor, product)| Some(Self(number(vendor)?, number(product)?)));
        id.ok_or("write the vendor and product in hexadecimal, such as 256f:c635")
    }
}

#[derive(Clone, Debug, Default, Eq, PartialEq, Serialize)]
#[serde(rename_all = "snake_case", tag = "status")]
pub enum Status {
    #[default]
    Absent,
    Ready {
        name: String,
    },
    Forbidden {
        name: String,
    },
    Busy {
        name: String,
    },
    Failed {
        name: String,
        cause: String,
    },
}

impl Status {
    /// `hidapi` gives the system's error only as text.
    pub(super) fn refused(name: String, cause: String) -> Self {
        let says = |words: &[&str]| words.iter().any(|word| cause.to_lowercase().contains(word));
        if says(&["permission denied", "not permitted", "access is denied", "privilege violation"]) {
            Self::Forbidden { name }
        } else if says(&["busy", "exclusive access", "used by another process"]) {
            Self::Busy { name }
        } else {
            Self::Failed { name, cause }
        }
    }

    pub fn summary(&self) -> String {
        match self {
            Self::Absent => "No SpaceMouse is connected.".into(),
            Self::Ready { name } => format!("{name} is ready."),
            Self::Forbidden { name } => format!("{name} is connected, but you may not open it."),
            Self::Busy { name } => format!("{name} is connected, but another program holds it."),
            Self::Failed { name, cause } => format!("{name} is connected, but did not open: {cause}"),
        }
    }

    pub fn cure(&self) -> Option<&'static str> {
        Some(match self {
            Self::Ready { .. } => return None,
            Self::Absent => "Plug it in or switch it on. If it is, name it with --spacemouse VENDOR:PRODUCT.",
            Self::Forbidden { .. } if cfg!(target_os = "linux") => {
                "Put this line in /etc/udev/rules.d/70-spacemouse.rules, then plug it in again:\n\
                 SUBSYSTEM==\"hidraw\", KERNELS==\"*:256F:*|*:046D:C6*\", TAG+=\"uaccess\"\n\
                 Over SSH, use GROUP=\"plugdev\", MODE=\"0660\" in place of the TAG, and join that group."
            }
            Self::Forbidden { .. } => {
                "Allow your terminal to monitor input, in the system's privacy settings."
            }
            Self::Busy { .. } => "Quit 3DconnexionHelper, 3DxWare or any other program that reads it.",
            Self::Failed { .. } => "Plug it in again, or try another port.",
        })
    }
}

/// One HID interface. A receiver has several, and any may be the one that speaks.
#[derive(Clone)]
pub(super) struct Interface {
    pub path: CString,
    pub name: String,
}

pub(super) trait Bus: Send + 'static {
    type Port: Port;

    fn scan(&mut self) -> Vec<Interface>;
    fn open(&self, interface: &Interface) -> Result<Self::Port, String>;
}

pub(super) trait Port: Send + 'static {
    /// The next report's length, 0 after a short silence, and `None` once the device is gone.
    fn read(&mut self, report: &mut [u8]) -> Option<usize>;
}

pub(super) struct HidBus {
    api: Option<HidApi>,
    wanted: Option<DeviceId>,
}

impl HidBus {
    pub fn new(wanted: Option<DeviceId>) -> Self {
        Self { api: None, wanted }
    }
}

fn is_spacemouse(id: DeviceId, usage: (u16, u16), wanted: Option<DeviceId>) -> bool {
    wanted.map_or(VENDORS.contains(&id.0) && usage == USAGE, |wanted| wanted == id)
}

impl Bus for HidBus {
    type Port = HidDevice;

    fn scan(&mut self) -> Vec<Interface> {
        self.api = HidApi::new().ok();
        let devices = self.api.iter().flat_map(HidApi::device_list).filter_map(|device| {
            let id = DeviceId(device.vendor_id(), device.product_id());
            is_spacemouse(id, (device.usage_page(), device.usage()), self.wanted).then(|| Interface {
                path: device.path().into(),
                name: format!(
                    "{} ({:04x}:{:04x})",
                    device.product_string().unwrap_or("SpaceMouse"),
                    id.0,
                    id.1
                ),
            })
        });
        devices.collect()
    }

    fn open(&self, interface: &Interface) -> Result<HidDevice, String> {
        let api = self.api.as_ref().expect("a scan found the interface");
        api.open_path(&interface.path).map_err(|error| error.to_string())
    }
}

impl Port for HidDevice {
    fn read(&mut self, report: &mut [u8]) -> Option<usize> {
        self.read_timeout(report, READ_TIMEOUT_MS).ok()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_unlisted_model_is_found_by_its_usage_and_a_plain_mouse_is_not() {
        assert!(is_spacemouse(DeviceId(0x256f, 0xc6ff), (1, 8), None));
        assert!(!is_spacemouse(DeviceId(0x256f, 0xc650), (1, 2), None));
        assert!(!is_spacemouse(DeviceId(0x044f, 0xb10a), (1, 8), None));
        assert!(is_spacemouse(DeviceId(0x1234, 0xab), (0, 0), "1234:00AB".parse().ok()));
    }

    #[test]
    fn forbidden_and_busy_are_told_apart_on_each_system() {
        let status = |cause: &str| Status::refused(String::new(), cause.into());
        for cause in [
            "failed to open device with path /dev/hidraw3: Permission denied (os error 13)",
            "failed to open IOHIDDevice from mach entry: (0xE00002E2) (iokit/common) not permitted",
            "open_device: (0x00000005) Access is denied.",
        ] {
            std::assert_matches!(status(cause), Status::Forbidden { .. }, "{cause}");
        }
        for cause in [
            "failed to open device with path /dev/hidraw3: Device or resource busy (os error 16)",
            "(0xE00002C5) (iokit/common) exclusive access and device already open",
        ] {
            std::assert_matches!(status(cause), Status::Busy { .. }, "{cause}");
        }
        assert!(status("No such device").summary().contains("No such device"));
    }
}
