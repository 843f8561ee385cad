//! How to exercise an operation.

use crate::trial::Verdict;
use crate::{convert, sys, Answer, Error, Outcome, Result, Sizes, Trial};
use std::fmt;
use std::ops::RangeInclusive;

type Step<'a, S> = Box<dyn FnMut(&mut Trial<'_, S>) -> Verdict + Send + 'a>;
type OutputBytes<'a> = Box<dyn FnMut([usize; 3]) -> usize + Send + 'a>;
type Agree<'a> = Box<dyn FnMut(&Answer<'_>, &Answer<'_>) -> bool + Send + 'a>;

/// The sizes at which to calibrate an operation, and the closures that surround each call.
///
/// The closures run one at a time. They are `Send` because an operation that is routed
/// [by core](crate::OperationBuilder::by_core) runs them on a thread that is pinned to each kind.
///
/// ```
/// # use hwpick::{CalibrateOptions, Context, Operation, Workload};
/// # use std::time::Duration;
/// # let lock = std::env::temp_dir().join(format!("hwpick-doc-{}", std::process::id()));
/// # let context = Context::builder().environment(false).lock_path(&lock).open()?;
/// let sort = Operation::<fn(&mut [u32])>::builder("sort")
///     .dims("n")
///     .variant("stable", <[u32]>::sort)
///     .variant("unstable", <[u32]>::sort_unstable)
///     .build(&context)?;
///
/// let pool: Vec<u32> = (0..65_000_u32).map(|i| i * i % 65_521).collect();
/// let workload = Workload::new([0..=1000])
///     .output_bytes(|[n, ..]| n * 4)
///     .reset(|trial| {
///         let fresh = &pool[(trial.input % 64_000) as usize..][..trial.sizes[0]];
///         trial.output.as_mut_slice().copy_from_slice(fresh)
///     });
/// let options = CalibrateOptions::new().budget(Duration::from_millis(20));
/// sort.calibrate(workload, options, |sort, trial| sort(trial.output.as_mut_slice()))?;
/// assert!(sort.is_eligible("unstable")?);
/// # std::fs::remove_file(lock).ok();
/// # Ok::<(), hwpick::Error>(())
/// ```
#[must_use]
pub struct Workload<'a, S = ()> {
    ranges: Vec<RangeInclusive<usize>>,
    multiples: Vec<usize>,
    calls: Vec<sys::Dims>,
    pub(crate) condition: Option<String>,
    pub(crate) state: S,
    pub(crate) output_bytes: Option<OutputBytes<'a>>,
    pub(crate) prepare: Option<Step<'a, S>>,
    pub(crate) reset: Option<Step<'a, S>>,
    pub(crate) setup: Option<Step<'a, S>>,
    pub(crate) agree: Option<Agree<'a>>,
}

impl Workload<'_> {
    /// Takes a range for each dimension: `[1..=4096]`. It starts from the least size that callers
    /// pass.
    pub fn new(ranges: impl IntoIterator<Item = RangeInclusive<usize>>) -> Self {
        Self::with_state(ranges, ())
    }
}

impl<'a, S> Workload<'a, S> {
    /// As [`new`](Workload::new), with a value that every closure may change, as [`Trial::state`].
    pub fn with_state(ranges: impl IntoIterator<Item = RangeInclusive<usize>>, state: S) -> Self {
        Self {
            ranges: ranges.into_iter().collect(),
            multiples: Vec::new(),
            calls: Vec::new(),
            condition: None,
            state,
            output_bytes: None,
            prepare: None,
            reset: None,
            setup: None,
            agree: None,
        }
    }

    /// Tries only multiples of these, in each dimension.
    pub fn multiple(mut self, multiples: impl IntoIterator<Item = usize>) -> Self {
        self.multiples = multiples.into_iter().collect();
        self
    }

    /// Makes only the calls for which this holds: `"k <= n"`.
    pub fn only_where(mut self, condition: impl Into<String>) -> Self {
        self.condition = Some(condition.into());
        self
    }

    /// Makes only these calls, in place of the ranges, which may then be `[]`.
    pub fn calls(mut self, calls: impl IntoIterator<Item = impl Sizes>) -> Self {
        let calls = calls.into_iter().map(|call| call.dims());
        self.calls = calls
            .map(|dims| convert::padded(dims.as_ref().iter().copied()))
            .collect();
        self
    }

    /// The length of [`Trial::output`] for given sizes. Without it there is no output.
    pub fn output_bytes(mut self, bytes: impl FnMut([usize; 3]) -> usize + Send + 'a) -> Self {
        self.output_bytes = Some(Box::new(bytes));
        self
    }

    /// Makes the input for [`Trial::sizes`]. Not timed. A failure ends the calibration.
    pub fn prepare<R: Outcome>(
        mut self,
        step: impl FnMut(&mut Trial<'_, S>) -> R + Send + 'a,
    ) -> Self {
        self.prepare = boxed(step);
        self
    }

    /// Restores an input that calls change, before each. Not timed. A failure ends the calibration.
    pub fn reset<R: Outcome>(
        mut self,
        step: impl FnMut(&mut Trial<'_, S>) -> R + Send + 'a,
    ) -> Self {
        self.reset = boxed(step);
        self
    }

    /// Starts [`Trial::variant`] (a pool, a driver), once. Its time is stored as set-up cost. A
    /// failure disables the variant in this process.
    pub fn setup<R: Outcome>(
        mut self,
        step: impl FnMut(&mut Trial<'_, S>) -> R + Send + 'a,
    ) -> Self {
        self.setup = boxed(step);
        self
    }

    /// Whether the second answer is acceptable beside the reference's, as for floating point.
    /// Without it, results and outputs must be identical.
    pub fn agree(
        mut self,
        agree: impl FnMut(&Answer<'_>, &Answer<'_>) -> bool + Send + 'a,
    ) -> Self {
        self.agree = Some(Box::new(agree));
        self
    }

    /// The listed calls one after another, and their number.
    pub(crate) fn listed(&self, rank: usize) -> (Vec<u64>, usize) {
        let values = self.calls.iter().flat_map(|call| &call[..rank]);
        (values.copied().collect(), self.calls.len())
    }

    /// The least size, the greatest and the multiple.
    pub(crate) fn bounds(&self) -> Result<[sys::Dims; 3]> {
        Ok([
            to_dims(self.ranges.iter().map(|range| *range.start()))?,
            to_dims(self.ranges.iter().map(|range| *range.end()))?,
            to_dims(self.multiples.iter().copied())?,
        ])
    }
}

impl<S> fmt::Debug for Workload<'_, S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Workload")
            .field("ranges", &self.ranges)
            .finish_non_exhaustive()
    }
}

fn boxed<'a, S, R: Outcome>(
    mut step: impl FnMut(&mut Trial<'_, S>) -> R + Send + 'a,
) -> Option<Step<'a, S>> {
    Some(Box::new(move |trial| step(trial).verdict()))
}

/// [`Trial::sizes`] holds three.
pub(crate) fn check_rank(owner: &str, count: usize) -> Result<()> {
    if count <= 3 {
        return Ok(());
    }
    let message = format!("the {owner} has {count} dimensions, and Rust calibrates at most three");
    Err(Error::invalid(message))
}

fn to_dims(sizes: impl ExactSizeIterator<Item = usize>) -> Result<sys::Dims> {
    check_rank("workload", sizes.len())?;
    Ok(convert::padded(sizes.map(|size| size as u64)))
}
