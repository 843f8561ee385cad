//! Replacing an operation's rules with measurements.

use crate::bridge::Bridge;
use crate::convert::{self, nanoseconds, with_flag};
use crate::{sys, Operation, Outcome, Result, Sizes, Stage, Trial, Workload};
use std::fmt;
use std::mem::size_of;
use std::ops::ControlFlow;
use std::time::Duration;

pub(crate) type OnProgress<'a> = Box<dyn FnMut(&Progress) -> ControlFlow<()> + Send + 'a>;

/// The settings of [`Operation::calibrate`].
#[derive(Default)]
#[must_use]
pub struct CalibrateOptions<'a> {
    budget: Option<Duration>,
    wait: Option<Duration>,
    flags: u64,
    progress: Option<OnProgress<'a>>,
}

impl<'a> CalibrateOptions<'a> {
    /// The defaults.
    pub fn new() -> Self {
        Self::default()
    }

    /// The most time to spend, to within one call. By default, 2 s for each dimension.
    pub fn budget(mut self, budget: Duration) -> Self {
        self.budget = Some(budget);
        self
    }

    /// How long to wait for another calibration to end. By default, ten minutes.
    pub fn wait(mut self, wait: Duration) -> Self {
        self.wait = Some(wait);
        self
    }

    /// Gives rejected variants another chance.
    pub fn recheck(mut self, on: bool) -> Self {
        self.flags = with_flag(self.flags, sys::HWPICK_CALIBRATE_RECHECK, on);
        self
    }

    /// Compares no answers, so the closure need give none. Explanations say so.
    pub fn no_check(mut self, on: bool) -> Self {
        self.flags = with_flag(self.flags, sys::HWPICK_CALIBRATE_NO_CHECK, on);
        self
    }

    /// Called between timings, thousands of times a second. `Break` ends the calibration as
    /// [`Cancelled`](crate::ErrorKind::Cancelled), and what was finished is in use.
    pub fn progress(mut self, watch: impl FnMut(&Progress) -> ControlFlow<()> + Send + 'a) -> Self {
        self.progress = Some(Box::new(watch));
        self
    }
}

impl fmt::Debug for CalibrateOptions<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("CalibrateOptions")
            .field("budget", &self.budget)
            .field("wait", &self.wait)
            .finish_non_exhaustive()
    }
}

/// How far a calibration has come.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Progress {
    /// What it is doing.
    pub stage: Stage,
    /// The time so far.
    pub spent: Duration,
    /// It ends sooner when more measuring would change nothing.
    pub budget: Duration,
    /// The size that is being tried.
    pub sizes: [usize; 3],
    /// The variant that is about to run.
    pub variant: Option<usize>,
}

impl Progress {
    pub(crate) fn from_c(progress: &sys::hwpick_progress) -> Self {
        Self {
            stage: Stage::from_c(progress.stage),
            spent: Duration::from_nanos(progress.spent_ns),
            budget: Duration::from_nanos(progress.budget_ns),
            sizes: convert::trial_sizes(&progress.sizes),
            variant: convert::variant(progress.variant),
        }
    }
}

/// One timing taken by other means, for [`Operation::import`].
#[derive(Clone, Debug)]
#[must_use]
pub struct Timing<'a> {
    variant: &'a str,
    dims: sys::Dims,
    time: Duration,
    setup: Duration,
}

impl<'a> Timing<'a> {
    /// One steady call of `variant` took `time`, which is not zero.
    pub fn new(variant: &'a str, sizes: impl Sizes, time: Duration) -> Self {
        Self {
            variant,
            dims: convert::padded(sizes.dims().as_ref().iter().copied()),
            time,
            setup: Duration::ZERO,
        }
    }

    /// The variant's one-time cost.
    pub fn setup(mut self, setup: Duration) -> Self {
        self.setup = setup;
        self
    }
}

impl<F: Sync> Operation<F> {
    /// Checks and times the eligible variants, then routes by the result. Saves nothing.
    ///
    /// `run` makes one call of the code that it is given, at [`Trial::sizes`]. A variant whose
    /// [`Outcome`] or output differs from the first variant's is rejected with a warning, and one
    /// that fails is set aside for such calls. Neither is an error, but giving no answer is. An
    /// operation of more than three dimensions is refused: [`import`](Self::import) its timings.
    ///
    /// # Panics
    /// A closure's panic stops the calibration, and carries on from here once C has returned.
    pub fn calibrate<S: Send, R: Outcome>(
        &self,
        workload: Workload<'_, S>,
        options: CalibrateOptions<'_>,
        mut run: impl FnMut(&F, &mut Trial<'_, S>) -> R + Send,
    ) -> Result<()> {
        let run = |trial: &mut Trial<'_, S>| run(&self.code[trial.variant], trial).verdict();
        let bridge = Bridge::new(workload, run, options.progress);
        bridge.cross(self, |workload, progress| {
            let params = sys::hwpick_calibrate_params {
                struct_size: size_of::<sys::hwpick_calibrate_params>(),
                budget_ns: options.budget.map_or(0, nanoseconds),
                wait_ns: options.wait.map_or(0, nanoseconds),
                flags: options.flags,
                progress,
                progress_user: workload.user,
            };
            // SAFETY: the operation and the bridge outlive the call.
            unsafe { sys::hwpick_calibrate(self.handle.raw, workload, &params) }
        })
    }

    /// The one call for start-up. Returns at once if every eligible variant has valid measurements.
    /// Otherwise it [calibrates](Self::calibrate) within `budget`, and saves the profile if it can.
    ///
    /// [`Busy`](crate::ErrorKind::Busy) means that another process was calibrating. Whatever it
    /// returns, picks work.
    ///
    /// # Panics
    /// As [`calibrate`](Self::calibrate).
    pub fn calibrate_if_needed<S: Send, R: Outcome>(
        &self,
        workload: Workload<'_, S>,
        budget: Duration,
        mut run: impl FnMut(&F, &mut Trial<'_, S>) -> R + Send,
    ) -> Result<()> {
        let run = |trial: &mut Trial<'_, S>| run(&self.code[trial.variant], trial).verdict();
        Bridge::new(workload, run, None).cross(self, |workload, _| {
            // SAFETY: the operation and the bridge outlive the call.
            unsafe {
                sys::hwpick_calibrate_if_needed(self.handle.raw, workload, nanoseconds(budget))
            }
        })
    }
}

impl<F> Operation<F> {
    /// Replaces the measurements of the variants that `timings` covers, and routes by the result.
    /// The calls may lie anywhere, and each variant may have its own.
    pub fn import<'a>(&self, timings: impl IntoIterator<Item = Timing<'a>>) -> Result<()> {
        let to_c = |timing: Timing<'_>| {
            Ok(sys::hwpick_timing {
                sizes: timing.dims,
                time_ns: timing.time.as_nanos() as f64,
                setup_ns: timing.setup.as_nanos() as f64,
                variant: self.index_of(timing.variant)?.into(),
            })
        };
        let all = timings.into_iter().map(to_c).collect::<Result<Vec<_>>>()?;
        let size = size_of::<sys::hwpick_timing>();
        // SAFETY: the operation lives as long as `self`, and `all` outlives the call.
        self.finish(unsafe {
            sys::hwpick_op_import(self.handle.raw, all.as_ptr(), all.len(), size)
        })
    }
}
