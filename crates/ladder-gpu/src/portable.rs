//! Whether a shader can go to Metal and DirectX 12, as far as that shows without either.

use naga::back::{hlsl, msl, pipeline_constants};
use naga::valid::{Capabilities, FunctionInfo, ModuleInfo, ValidationFlags, Validator};
use naga::{AddressSpace, Block, Expression, Function, Handle, Module, Statement, TypeInner};

use crate::with_prelude;

/// For a test of a shader, which needs no adapter. Its `override` constants keep their defaults.
///
/// # Panics
/// Unless `wgsl` is valid with no optional feature, translates to MSL and HLSL, and is free of
/// the forms on which FXC is known to fail.
#[track_caller]
pub fn assert_portable(wgsl: &str) {
    if let Err(fault) = check(wgsl) {
        panic!("the shader is not portable: {fault}");
    }
}

fn check(wgsl: &str) -> Result<(), String> {
    let wgsl = with_prelude(wgsl);
    let module = naga::front::wgsl::parse_str(&wgsl).map_err(|e| e.emit_to_string(&wgsl))?;
    let info = Validator::new(ValidationFlags::all(), Capabilities::empty())
        .validate(&module)
        .map_err(|error| error.emit_to_string(&wgsl))?;
    if module.entry_points.is_empty() {
        return Err("it has no entry point".into());
    }
    let (module, info) =
        pipeline_constants::process_overrides(&module, &info, None, &Default::default())
            .map_err(|error| error.to_string())?;
    to_msl(&module, &info).map_err(|fault| format!("MSL: {fault}"))?;
    to_hlsl(&module, &info).map_err(|fault| format!("HLSL: {fault}"))?;

    let helpers = module.functions.iter().map(|(handle, function)| (function, &info[handle]));
    let entry_points = module.entry_points.iter().enumerate();
    let entry_points = entry_points.map(|(at, entry)| (&entry.function, info.get_entry_point(at)));
    helpers.chain(entry_points).try_for_each(|(function, info)| {
        let name = function.name.as_deref().unwrap_or_default();
        let fault = Scope { module: &module, function, info }.fxc_fault(&function.body);
        fault.map_or(Ok(()), |fault| Err(format!("FXC: `{name}` {fault}")))
    })
}

fn to_msl(module: &Module, info: &ModuleInfo) -> Result<(), String> {
    let options = msl::Options { lang_version: (2, 0), ..Default::default() };
    let (_, written) = msl::write_string(module, info, &options, &Default::default())
        .map_err(|error| error.to_string())?;
    written.entry_point_names.into_iter().try_for_each(|n| n.map(drop).map_err(|e| e.to_string()))
}

fn to_hlsl(module: &Module, info: &ModuleInfo) -> Result<(), String> {
    let options = hlsl::Options { shader_model: hlsl::ShaderModel::V5_1, ..Default::default() };
    let written = hlsl::Writer::new(String::new(), &options, &Default::default())
        .write(module, info, None)
        .map_err(|error| error.to_string())?;
    written.entry_point_names.into_iter().try_for_each(|n| n.map(drop).map_err(|e| e.to_string()))
}

struct Scope<'a> {
    module: &'a Module,
    function: &'a Function,
    info: &'a FunctionInfo,
}

impl Scope<'_> {
    /// `docs/gpu.md` has the reports of both faults.
    fn fxc_fault(&self, block: &Block) -> Option<&'static str> {
        let either = |a, b| self.fxc_fault(a).or_else(|| self.fxc_fault(b));
        block.iter().find_map(|statement| match statement {
            // Functions are inlined, so any of them may end up in a loop.
            Statement::Switch { .. } => Some("has a `switch`, which can miscompile in a loop"),
            Statement::Store { pointer, .. } if self.is_computed_lane(*pointer) => {
                Some("stores into a vector or a matrix at a computed index")
            }
            Statement::Block(inner) => self.fxc_fault(inner),
            Statement::If { accept, reject, .. } => either(accept, reject),
            Statement::Loop { body, continuing, .. } => either(body, continuing),
            _ => None,
        })
    }

    fn is_computed_lane(&self, pointer: Handle<Expression>) -> bool {
        match self.function.expressions[pointer] {
            Expression::Access { base, .. } => {
                let is_array = match *self.info[base].ty.inner_with(&self.module.types) {
                    // A store to a buffer becomes a call with an offset.
                    TypeInner::Pointer { space: AddressSpace::Storage { .. }, .. } => return false,
                    TypeInner::Pointer { base, .. } => {
                        matches!(self.module.types[base].inner, TypeInner::Array { .. })
                    }
                    _ => false,
                };
                !is_array || self.is_computed_lane(base)
            }
            Expression::AccessIndex { base, .. } => self.is_computed_lane(base),
            _ => false,
        }
    }
}

#[test]
fn optional_features_and_the_forms_that_fail_on_fxc_are_refused() {
    let with = |body: &str| {
        let head = "@compute @workgroup_size(1) fn f(@builtin(local_invocation_index) i: u32)";
        check(&format!("{head} {{ {body} finish(); }}"))
    };
    assert_eq!(with("var a: array<vec2u, 2>; a[i].x = a[0][i];"), Ok(()));
    for (body, fault) in [
        ("var x = f64(i);", "f64"),
        ("var v: vec2u; if i > 0u { v[i] = 1u; }", "computed index"),
        ("loop { switch i { default: {} } break; }", "`switch`"),
    ] {
        let error = with(body).unwrap_err();
        assert!(error.contains(fault), "{error}");
    }
    assert_eq!(check(""), Err("it has no entry point".into()));
}
