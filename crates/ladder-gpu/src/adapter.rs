//! The machine's adapters, and choosing one.

use pollster::block_on;

/// One way to run shaders. A card that has two drivers is two adapters.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Adapter {
    /// As its driver gives it.
    pub name: String,
    /// The graphics API, such as `vulkan` or `metal`.
    pub backend: String,
    /// What it is.
    pub kind: Kind,
}

/// What an adapter is, from the likely fastest to the slowest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    /// A card with memory of its own.
    Discrete,
    /// A part of the processor.
    Integrated,
    /// Hardware that is virtual, or does not say.
    Other,
    /// The CPU, playing the GPU's part.
    Software,
}

/// Which adapter to open.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Choice<'a> {
    /// The first of [`adapters`], or the one that `WGPU_ADAPTER_NAME` names.
    Fastest,
    /// The same, unless that is a software adapter.
    Hardware,
    /// A position in [`adapters`], from 0, or else a part of a name in any case.
    Named(&'a str),
}

impl Adapter {
    pub(crate) fn of(adapter: &wgpu::Adapter) -> Self {
        let info = adapter.get_info();
        let kind = match info.device_type {
            wgpu::DeviceType::DiscreteGpu => Kind::Discrete,
            wgpu::DeviceType::IntegratedGpu => Kind::Integrated,
            wgpu::DeviceType::VirtualGpu | wgpu::DeviceType::Other => Kind::Other,
            wgpu::DeviceType::Cpu => Kind::Software,
        };
        Self { name: info.name, backend: info.backend.to_string(), kind }
    }
}

/// Every adapter of the backends that `WGPU_BACKEND` allows, in the order of their [`Kind`].
pub fn adapters() -> Vec<Adapter> {
    all().iter().map(Adapter::of).collect()
}

fn all() -> Vec<wgpu::Adapter> {
    // wgpu panics on a platform for which it has no backend.
    if wgpu::Instance::enabled_backend_features().is_empty() {
        return Vec::new();
    }
    let descriptor = wgpu::InstanceDescriptor::new_without_display_handle_from_env();
    let mut all =
        block_on(wgpu::Instance::new(descriptor).enumerate_adapters(wgpu::Backends::all()));
    all.sort_by_key(|adapter| Adapter::of(adapter).kind);
    all
}

pub(crate) fn choose(choice: Choice) -> Result<wgpu::Adapter, String> {
    let mut all = all();
    let listed: Vec<Adapter> = all.iter().map(Adapter::of).collect();
    let at = position(&listed, choice, std::env::var("WGPU_ADAPTER_NAME").ok().as_deref())?;
    Ok(all.swap_remove(at))
}

fn position(all: &[Adapter], choice: Choice, preferred: Option<&str>) -> Result<usize, String> {
    if all.is_empty() {
        return Err("no Vulkan, Metal or DirectX 12 driver offers one".into());
    }
    let named = |name: &str| {
        let (part, number) = (name.trim().to_lowercase(), name.trim().parse::<usize>().ok());
        // `4090` is a name, and `1` is not a part of `H100`.
        let may_be_name = number.is_none() || part.len() > 2;
        let by_name =
            || all.iter().position(|a| may_be_name && a.name.to_lowercase().contains(&part));
        number.filter(|&at| at < all.len()).or_else(by_name).ok_or_else(|| {
            let known: Vec<_> =
                (0..).zip(all).map(|(at, a)| format!("{at} ({})", a.name)).collect();
            format!("none matches `{name}`, of {}", known.join(", "))
        })
    };
    let at = match choice {
        Choice::Named(name) => named(name)?,
        _ => preferred.map_or(Ok(0), named)?,
    };
    if choice == Choice::Hardware && all[at].kind == Kind::Software {
        return Err(format!("{} is a software adapter", all[at].name));
    }
    Ok(at)
}

#[test]
fn an_adapter_is_chosen_by_number_or_name_and_software_is_never_hardware() {
    let adapter = |name: &str, kind| Adapter { name: name.into(), backend: "vulkan".into(), kind };
    let all = [adapter("RTX 4090", Kind::Discrete), adapter("llvmpipe", Kind::Software)];
    let named = |name| position(&all, Choice::Named(name), Some("other"));
    assert_eq!(["1", "4090", "rtx", "LLVM"].map(named), [Ok(1), Ok(0), Ok(0), Ok(1)]);
    assert_eq!(named("9").unwrap_err(), "none matches `9`, of 0 (RTX 4090), 1 (llvmpipe)");
    assert_eq!(position(&all, Choice::Hardware, None), Ok(0));
    assert_eq!(position(&all[1..], Choice::Fastest, None), Ok(0));
    assert!(position(&all[1..], Choice::Hardware, None).is_err());
    assert!(position(&all, Choice::Hardware, Some("llvm")).is_err());
}
