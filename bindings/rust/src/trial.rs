//! What a workload's closures are given, and what they give back.

use crate::{convert, sys};
use std::time::Duration;
use std::{fmt, mem, slice};

/// What a workload's closure is asked to do. Its fields can be borrowed at the same time:
/// `sort(trial.output.as_mut_slice(), &trial.state[..trial.sizes[0]])`.
#[derive(Debug)]
pub struct Trial<'a, S = ()> {
    /// The size in each dimension.
    pub sizes: [usize; 3],
    /// Which data to use. It changes with each timed call, and the variants that are compared get
    /// the same numbers. On one repeated input the branch predictor learns the answer.
    pub input: u64,
    /// The index of the variant.
    pub variant: usize,
    /// Whether this call's answer will be compared with the reference's.
    pub checking: bool,
    /// What the closures share: see [`Workload::with_state`](crate::Workload::with_state).
    pub state: &'a mut S,
    /// Where to put an answer that is more than an integer.
    pub output: Output<'a>,
    pub(crate) time: Option<Duration>,
    pub(crate) cancelled: bool,
}

impl<S> Trial<'_, S> {
    /// Gives the call's cost, say from a device's timer, in place of the clock's. A variant that
    /// does so must do so on every call.
    pub fn report_time(&mut self, time: Duration) {
        self.time = Some(time);
    }

    /// Ends the calibration as [`Cancelled`](crate::ErrorKind::Cancelled), rejecting nothing.
    pub fn cancel(&mut self) {
        self.cancelled = true;
    }
}

/// The library's buffer for an answer, as long as
/// [`Workload::output_bytes`](crate::Workload::output_bytes) says. It is aligned to 64 bytes, and
/// is filled with rubbish before each checked call.
#[derive(Debug)]
pub struct Output<'a>(pub(crate) &'a mut [u8]);

impl Output<'_> {
    /// The buffer, as all the whole elements that fit.
    pub fn as_mut_slice<T: Element>(&mut self) -> &mut [T] {
        if self.0.is_empty() {
            return &mut [];
        }
        let count = self.0.len() / mem::size_of::<T>();
        // SAFETY: the buffer is aligned for any element, and any bytes make one.
        unsafe { slice::from_raw_parts_mut(self.0.as_mut_ptr().cast(), count) }
    }

    /// Says that only the first `bytes` were written, so the rest is not compared.
    pub fn truncate(&mut self, bytes: usize) {
        let whole = mem::take(&mut self.0);
        let bytes = bytes.min(whole.len());
        self.0 = &mut whole[..bytes];
    }
}

/// What one call gave, for [`Workload::agree`](crate::Workload::agree) to judge.
#[derive(Debug)]
pub struct Answer<'a> {
    /// The size in each dimension.
    pub sizes: [usize; 3],
    /// The call's [`Trial::input`].
    pub input: u64,
    /// The index of the variant.
    pub variant: usize,
    /// The [`Outcome`] of the call. Meaningless if that was `()`.
    pub result: u64,
    output: &'a [u8],
}

impl<'a> Answer<'a> {
    /// # Safety
    /// `trial` has been run, and its output does not change for `'a`.
    pub(crate) unsafe fn of(trial: &'a sys::hwpick_trial) -> Self {
        Self {
            sizes: convert::trial_sizes(&trial.sizes),
            input: trial.input,
            variant: trial.variant as usize,
            result: trial.result,
            // SAFETY: the library made the buffer at least that long.
            output: unsafe { convert::array(trial.output.cast(), trial.output_bytes) },
        }
    }

    /// What the call left in its [`Output`].
    pub fn output<T: Element>(&self) -> &'a [T] {
        let count = self.output.len() / mem::size_of::<T>();
        // SAFETY: the buffer is aligned for any element, and any bytes make one.
        unsafe { convert::array(self.output.as_ptr().cast(), count) }
    }
}

/// A primitive number, as which an [`Output`] can be seen.
pub trait Element: Copy + sealed::Element {}

/// What a workload's closure may return.
///
/// | Type | Means |
/// |---|---|
/// | `()` | nothing to compare, beyond the [`Output`] |
/// | an integer or `bool` | a result to compare with the reference's |
/// | `f32`, `f64` | the same, as the bits of an `f64` |
/// | a `Result` of one of those | that, or a failure whose reason is the error, displayed |
pub trait Outcome: sealed::Outcome {}

pub(crate) type Verdict = Result<Option<u64>, String>;

mod sealed {
    pub trait Element {}
    pub trait Outcome {
        fn verdict(self) -> Result<Option<u64>, String>;
    }
}

macro_rules! elements {
    ($($type:ty)*) => {$(
        impl Element for $type {}
        impl sealed::Element for $type {}
    )*};
}
elements!(u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize f32 f64);

macro_rules! outcomes {
    ($($type:ty)*: $value:pat => $result:expr) => {$(
        impl Outcome for $type {}
        impl sealed::Outcome for $type {
            #[inline]
            #[allow(clippy::let_unit_value)]
            fn verdict(self) -> Verdict {
                let $value = self;
                Ok($result)
            }
        }
    )*};
}
outcomes!((): () => None);
outcomes!(u64: value => Some(value));
outcomes!(bool u8 u16 u32 usize i8 i16 i32 i64 isize: value => Some(value as u64));
outcomes!(f32: value => Some(f64::from(value).to_bits()));
outcomes!(f64: value => Some(value.to_bits()));

impl<T: Outcome, E: fmt::Display> Outcome for Result<T, E> {}
impl<T: Outcome, E: fmt::Display> sealed::Outcome for Result<T, E> {
    fn verdict(self) -> Verdict {
        self.map_err(|error| error.to_string())?.verdict()
    }
}
