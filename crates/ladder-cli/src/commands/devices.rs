//! `ladder devices`.

use crate::failure::Failure;
use crate::output::{sink, table};
use crate::terminal::{self, printable};

pub(super) const EXAMPLES: &str = "\
Examples:
  ladder devices

--device takes a number from the list, or a part of a name.";

pub(super) fn run() -> Result<(), Failure> {
    let devices = ladder::devices();
    if devices.is_empty() {
        terminal::note(match cfg!(feature = "gpu") {
            true => {
                "no Vulkan, Metal or DirectX 12 driver offers a device, so sweeps run on the CPU"
            }
            false => "this build has no `gpu` feature, so sweeps run on the CPU",
        });
        return Ok(());
    }
    let mut rows = vec![["device", "name", "backend", "kind"].map(String::from).to_vec()];
    rows.extend(devices.iter().enumerate().map(|(at, device)| {
        vec![at.to_string(), printable(&device.name), device.backend.clone(), device.kind.into()]
    }));
    sink::print(table::aligned(&rows, 4).as_bytes())?;
    if devices.iter().all(ladder::Device::is_software) {
        terminal::note("there is no hardware among these, so only --engine gpu takes one");
    }
    Ok(())
}
