//! Declaring an operation.

use crate::convert::{nanoseconds, with_flag, Strings};
use crate::{sys, Context, Operation, Result};
use std::mem::size_of;
use std::ptr;
use std::time::Duration;

/// The name of one way to do an operation's work, and the terms on which it is chosen. A string
/// converts to a variant with no terms.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Variant {
    name: String,
    needs: Option<String>,
    when: Option<String>,
    valid: Option<String>,
    version: u64,
}

impl<T: Into<String>> From<T> for Variant {
    fn from(name: T) -> Self {
        Self::new(name)
    }
}

impl Variant {
    /// The name is unique in its operation.
    pub fn new(name: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            ..Self::default()
        }
    }

    /// What the machine must have: `"cpu.avx2 && cpu.threads > 1"`. Nothing selects or runs a
    /// variant whose needs do not hold, so they can justify a call to a `#[target_feature]` function.
    pub fn needs(mut self, condition: impl Into<String>) -> Self {
        self.needs = Some(condition.into());
        self
    }

    /// A guess, used until there are measurements: `"bytes >= 1Mi"`. The last eligible variant
    /// wins whose guess holds, or that has none.
    pub fn when(mut self, condition: impl Into<String>) -> Self {
        self.when = Some(condition.into());
        self
    }

    /// The calls for which it is right: `"n % 16 == 0"`. Nothing selects or runs it for another.
    pub fn valid(mut self, condition: impl Into<String>) -> Self {
        self.valid = Some(condition.into());
        self
    }

    /// Change it to make this variant's shipped and imported timings stale. The program's own
    /// follow its build.
    pub fn version(mut self, version: u64) -> Self {
        self.version = version;
        self
    }

    fn to_c(&self, strings: &mut Strings) -> Result<sys::hwpick_variant> {
        Ok(sys::hwpick_variant {
            name: strings.add(&self.name)?,
            needs: strings.optional(&self.needs)?,
            when: strings.optional(&self.when)?,
            version: self.version,
            valid: strings.optional(&self.valid)?,
            reserved: ptr::null(),
        })
    }
}

/// An on/off environment variable of the program's, which chooses a variant.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Switch {
    variable: String,
    on: String,
    off: Option<String>,
    replaced_by: Option<String>,
    removed_in: Option<String>,
}

impl Switch {
    /// While `variable` is on, the variant named `on` serves every call.
    pub fn new(variable: impl Into<String>, on: impl Into<String>) -> Self {
        Self {
            variable: variable.into(),
            on: on.into(),
            ..Self::default()
        }
    }

    /// The variant while it is off. Without one, off gives no opinion.
    pub fn off(mut self, variant: impl Into<String>) -> Self {
        self.off = Some(variant.into());
        self
    }

    /// Marks it as deprecated, in favour of another variable.
    pub fn replaced_by(mut self, variable: impl Into<String>) -> Self {
        self.replaced_by = Some(variable.into());
        self
    }

    /// Marks it as deprecated, and names the program's release that drops it.
    pub fn removed_in(mut self, release: impl Into<String>) -> Self {
        self.removed_in = Some(release.into());
        self
    }

    fn to_c(&self, strings: &mut Strings) -> Result<sys::hwpick_switch> {
        Ok(sys::hwpick_switch {
            variable: strings.add(&self.variable)?,
            on: strings.add(&self.on)?,
            off: strings.optional(&self.off)?,
            replaced_by: strings.optional(&self.replaced_by)?,
            removed_in: strings.optional(&self.removed_in)?,
        })
    }
}

/// The declaration of an [`Operation`].
#[derive(Clone, Debug)]
#[must_use]
pub struct OperationBuilder<F> {
    name: String,
    variants: Vec<Variant>,
    code: Vec<F>,
    settings: Settings,
}

#[derive(Clone, Debug, Default)]
struct Settings {
    dims: Option<String>,
    version: u64,
    hint: Option<String>,
    override_variable: Option<String>,
    switches: Vec<Switch>,
    expected_calls: u64,
    idle: Duration,
    flags: u64,
    configuration: Option<String>,
}

impl<F> OperationBuilder<F> {
    pub(crate) fn new(name: String) -> Self {
        Self {
            name,
            variants: Vec::new(),
            code: Vec::new(),
            settings: Settings::default(),
        }
    }

    /// Up to 32 names for what the speed depends on, the widest range first:
    /// `"bytes, patterns"`. With none, one variant serves every call. A category, `"type:{a,b}"`,
    /// is passed as its index. Reals are refused.
    pub fn dims(mut self, names: impl Into<String>) -> Self {
        self.settings.dims = Some(names.into());
        self
    }

    /// Adds a variant, of up to 256, with the code that [`Operation::select`] gives for it. The
    /// first is the reference and the fallback, and has no needs.
    pub fn variant(mut self, variant: impl Into<Variant>, code: F) -> Self {
        self.variants.push(variant.into());
        self.code.push(code);
        self
    }

    /// Change it to make all of the operation's measurements stale.
    pub fn version(mut self, version: u64) -> Self {
        self.settings.version = version;
        self
    }

    /// The variant to prefer over the rules until there are measurements.
    pub fn hint(mut self, variant: impl Into<String>) -> Self {
        self.settings.hint = Some(variant.into());
        self
    }

    /// A variable of the program's that holds `op:variant,...` and comes before `HWPICK_DISPATCH`.
    pub fn override_variable(mut self, name: impl Into<String>) -> Self {
        self.settings.override_variable = Some(name.into());
        self
    }

    /// Adds a switch. They are consulted in order.
    pub fn switch(mut self, switch: Switch) -> Self {
        self.settings.switches.push(switch);
        self
    }

    /// How many calls the process will make, over which a variant's set-up cost is spread. The
    /// default, 0, is so many that set-up does not count.
    pub fn expected_calls(mut self, calls: u64) -> Self {
        self.settings.expected_calls = calls;
        self
    }

    /// Says that calls are occasional: calibration pauses this long before each timed call, so that
    /// worker threads sleep as they will in use. 20 ms suits most.
    pub fn idle(mut self, pause: Duration) -> Self {
        self.settings.idle = pause;
        self
    }

    /// Keeps routes and measurements apart for in-order and out-of-order cores.
    pub fn by_core(mut self, on: bool) -> Self {
        self.settings.flags = with_flag(self.settings.flags, sys::HWPICK_OP_BY_CORE, on);
        self
    }

    /// Says that every variant runs on the GPU in use, so measurements go stale with it.
    pub fn on_gpu(mut self, on: bool) -> Self {
        self.settings.flags = with_flag(self.settings.flags, sys::HWPICK_OP_ON_GPU, on);
        self
    }

    /// Whatever else the speed depends on. A profile keeps each configuration's measurements apart.
    pub fn configuration(mut self, text: impl Into<String>) -> Self {
        self.settings.configuration = Some(text.into());
        self
    }

    /// Checks the declaration, reads the variables that it names, and builds the routes.
    pub fn build(self, context: &Context) -> Result<Operation<F>> {
        let settings = &self.settings;
        let mut strings = Strings::default();
        let variants = self.variants.iter().map(|each| each.to_c(&mut strings));
        let variants = variants.collect::<Result<Vec<_>>>()?;
        let switches = settings.switches.iter().map(|each| each.to_c(&mut strings));
        let switches = switches.collect::<Result<Vec<_>>>()?;
        let params = sys::hwpick_op_params {
            struct_size: size_of::<sys::hwpick_op_params>(),
            name: strings.add(&self.name)?,
            dims: strings.optional(&settings.dims)?,
            version: settings.version,
            variants: variants.as_ptr(),
            variant_count: variants.len(),
            variant_size: size_of::<sys::hwpick_variant>(),
            hint: strings.optional(&settings.hint)?,
            override_variable: strings.optional(&settings.override_variable)?,
            switches: switches.as_ptr(),
            switch_count: switches.len(),
            switch_size: size_of::<sys::hwpick_switch>(),
            expected_calls: settings.expected_calls,
            idle_ns: match settings.idle {
                Duration::ZERO => 0,
                pause => nanoseconds(pause),
            },
            flags: settings.flags,
            configuration: strings.optional(&settings.configuration)?,
        };
        let mut raw = ptr::null_mut();
        // SAFETY: the context is open, and all that `params` points to outlives the call.
        let status = unsafe { sys::hwpick_op_create(context.raw(), &mut raw, &params) };
        let variants = self
            .variants
            .into_iter()
            .map(|each| each.name)
            .zip(self.code);
        // SAFETY: it was made from these variants, or is null and is dropped on the next line.
        let operation = unsafe { Operation::own(raw, context, self.name, variants) };
        context.finish(status)?;
        operation.refuse_reals()?;
        Ok(operation)
    }
}
