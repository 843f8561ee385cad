//! An operation, and the controls on its choice.

use crate::convert::{self, Strings};
use crate::{pick, sys, Context, Error, OperationBuilder, Result, Sizes};
use std::fmt;
use std::os::raw::c_void;

/// Several variants of one piece of work, and the routes among them.
///
/// `F` is the type of each variant's code: a function pointer, a boxed closure, an enum to `match`
/// on, or `()` where an index is enough. Threads may share an operation, and may change its routes
/// while others pick.
///
/// ```
/// use hwpick::{Context, Operation, Variant};
///
/// type Sum = Box<dyn Fn(&[u64]) -> u64 + Send + Sync>;
/// let chunk = 256;
/// let chunked = move |all: &[u64]| all.chunks(chunk).flatten().sum();
/// let sum = Operation::<Sum>::builder("sum")
///     .dims("n")
///     .variant("plain", Box::new(|all| all.iter().sum()))
///     .variant(Variant::new("chunked").when("n >= 1Ki"), Box::new(chunked))
///     .build(&Context::new("myapp")?)?;
///
/// assert_eq!(sum.select(3)(&[1, 2, 3]), 6);
/// sum.force("chunked")?;
/// assert_eq!(sum.pick(3), 1);
/// # Ok::<(), hwpick::Error>(())
/// ```
pub struct Operation<F = ()> {
    pub(crate) handle: Handle,
    pub(crate) code: Box<[F]>,
    names: Vec<String>,
    name: String,
}

/// The C operation, which keeps its context open.
pub(crate) struct Handle {
    pub raw: *mut sys::hwpick_op,
    pub context: Context,
}

// SAFETY: every C function may be called from any thread.
unsafe impl Send for Handle {}
// SAFETY: picks read published tables, and every other call takes the context's lock.
unsafe impl Sync for Handle {}

impl Drop for Handle {
    fn drop(&mut self) {
        // SAFETY: nothing borrows it any more, and the context is dropped afterwards.
        unsafe { sys::hwpick_op_destroy(self.raw) }
    }
}

impl<F> Operation<F> {
    /// Starts a declaration. The name has no control characters, `:` or `,`.
    pub fn builder(name: impl Into<String>) -> OperationBuilder<F> {
        OperationBuilder::new(name.into())
    }

    /// # Safety
    /// `raw` is a new operation of `context` with these variants, or the result is only dropped.
    pub(crate) unsafe fn own(
        raw: *mut sys::hwpick_op,
        context: &Context,
        name: String,
        variants: impl Iterator<Item = (String, F)>,
    ) -> Self {
        let (names, code): (_, Vec<F>) = variants.unzip();
        let context = context.clone();
        Self {
            handle: Handle { raw, context },
            code: code.into(),
            names,
            name,
        }
    }

    /// The index of the variant for a call of this size. It is inlined, takes no lock, allocates
    /// nothing, and always names an eligible variant.
    #[inline(always)]
    pub fn pick(&self, sizes: impl Sizes) -> usize {
        // SAFETY: the operation lives as long as `self`.
        unsafe { pick::pick(self.handle.raw, sizes, |index| index) }
    }

    /// The code of the variant that [`pick`](Self::pick) names.
    #[inline(always)]
    pub fn select(&self, sizes: impl Sizes) -> &F {
        // SAFETY: as above, and a pick names one of the declared variants, whose code is here.
        unsafe { pick::pick(self.handle.raw, sizes, |at| self.code.get_unchecked(at)) }
    }

    /// As [`pick`](Self::pick), among the variants whose entry of `allowed` is true. If none of
    /// those can serve the call, the first variant does.
    ///
    /// # Panics
    /// Unless `allowed` has an entry for each variant.
    pub fn pick_among(&self, sizes: impl Sizes, allowed: &[bool]) -> usize {
        let (dims, allowed) = (sizes.dims(), self.flags_of(allowed));
        let dims = dims.as_ref();
        // SAFETY: the operation lives as long as `self`, and there is a flag for each variant.
        unsafe {
            sys::hwpick_pick_among(self.handle.raw, dims.as_ptr(), dims.len(), allowed) as usize
        }
    }

    /// The code of the variant that [`pick_among`](Self::pick_among) names.
    pub fn select_among(&self, sizes: impl Sizes, allowed: &[bool]) -> &F {
        &self.code[self.pick_among(sizes, allowed)]
    }

    /// The operation's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The variants' names, by index.
    pub fn variant_names(&self) -> &[String] {
        &self.names
    }

    /// The context that it was built in.
    pub fn context(&self) -> &Context {
        &self.handle.context
    }

    /// Whether a pick may name it: its needs hold, and it is neither disabled nor rejected.
    pub fn is_eligible(&self, variant: &str) -> Result<bool> {
        let index = self.index_of(variant)?;
        // SAFETY: the operation lives as long as `self`.
        Ok(unsafe { sys::hwpick_op_eligible(self.handle.raw, index) })
    }

    /// Sends every call to `variant` while it stays eligible. It fails as
    /// [`Unavailable`](crate::ErrorKind::Unavailable) if it is not eligible now.
    pub fn force(&self, variant: &str) -> Result<()> {
        let index = self.index_of(variant)?;
        // SAFETY: the operation lives as long as `self`.
        self.finish(unsafe { sys::hwpick_op_force(self.handle.raw, index) })
    }

    /// Undoes [`force`](Self::force).
    pub fn unforce(&self) -> Result<()> {
        // SAFETY: the operation lives as long as `self`.
        self.finish(unsafe { sys::hwpick_op_force(self.handle.raw, sys::HWPICK_NO_VARIANT) })
    }

    /// Takes any variant but the first out of use in this process: the next best takes over.
    pub fn disable(&self, variant: &str) -> Result<()> {
        let index = self.index_of(variant)?;
        // SAFETY: the operation lives as long as `self`.
        self.finish(unsafe { sys::hwpick_op_disable(self.handle.raw, index) })
    }

    /// Undoes [`disable`](Self::disable).
    pub fn enable(&self, variant: &str) -> Result<()> {
        let index = self.index_of(variant)?;
        // SAFETY: the operation lives as long as `self`.
        self.finish(unsafe { sys::hwpick_op_enable(self.handle.raw, index) })
    }

    /// Rejects a variant as a failed check does. Once saved, that holds for this build on this CPU
    /// model.
    pub fn reject(&self, variant: &str, reason: &str) -> Result<()> {
        let mut strings = Strings::default();
        let (index, reason) = (self.index_of(variant)?, strings.add(reason)?);
        // SAFETY: the operation lives as long as `self`, and `strings` outlives the call.
        self.finish(unsafe { sys::hwpick_op_reject(self.handle.raw, index, reason) })
    }

    /// Replaces [`OperationBuilder::expected_calls`].
    pub fn expect_calls(&self, calls: u64) -> Result<()> {
        // SAFETY: the operation lives as long as `self`.
        self.finish(unsafe { sys::hwpick_op_expect_calls(self.handle.raw, calls) })
    }

    /// The `hwpick_op *`, for the rest of the C interface. It must not be destroyed.
    pub fn as_ptr(&self) -> *mut c_void {
        self.handle.raw.cast()
    }

    pub(crate) fn flags_of(&self, allowed: &[bool]) -> *const bool {
        assert_eq!(
            allowed.len(),
            self.code.len(),
            "give a flag for each variant"
        );
        allowed.as_ptr()
    }

    pub(crate) fn dims(&self) -> impl Iterator<Item = &sys::hwpick_dim> {
        // SAFETY: the operation and its dimensions live as long as `self`.
        (0..).map_while(|index| unsafe { sys::hwpick_op_dim(self.handle.raw, index).as_ref() })
    }

    /// A call is made of `usize`s, which cannot carry one.
    pub(crate) fn refuse_reals(&self) -> Result<()> {
        let real = match self.dims().find(|dim| dim.kind == sys::HWPICK_DIM_REAL) {
            Some(real) => real,
            None => return Ok(()),
        };
        // SAFETY: the name lives as long as `self`.
        let name = unsafe { convert::text(real.name) };
        let message = format!("'{name}' is a real, and Rust takes only sizes and categories");
        Err(Error::invalid(message))
    }

    pub(crate) fn index_of(&self, variant: &str) -> Result<u32> {
        let index = self.names.iter().position(|name| name == variant);
        index.map(|index| index as u32).ok_or_else(|| {
            let (op, names) = (&self.name, self.names.join(", "));
            Error::invalid(format!("'{op}' has no variant {variant:?}, only {names}"))
        })
    }

    pub(crate) fn finish(&self, status: sys::Status) -> Result<()> {
        self.handle.context.finish(status)
    }
}

impl<F> fmt::Debug for Operation<F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Operation")
            .field("name", &self.name)
            .field("variants", &self.names)
            .finish_non_exhaustive()
    }
}
