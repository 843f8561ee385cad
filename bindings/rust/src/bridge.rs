//! Presents one calibration's closures to the library, and stops their panics short of it.

use crate::calibrate::OnProgress;
use crate::error::check;
use crate::sys::{self, hwpick_trial};
use crate::trial::Verdict;
use crate::workload::check_rank;
use crate::{convert, Answer, Operation, Output, Progress, Result, Trial, Workload};
use std::any::Any;
use std::os::raw::{c_int, c_void};
use std::panic::{self, AssertUnwindSafe};
use std::{mem, ptr, slice};

/// Only the library has its address while a calibration lasts, and it makes one callback at a time.
/// So each callback has it to itself, whatever the closures do: a calibration that one of them
/// starts has another bridge.
pub(crate) struct Bridge<'w, 'p, S, Run> {
    workload: Workload<'w, S>,
    run: Run,
    progress: Option<OnProgress<'p>>,
    guard: Guard,
}

#[derive(Default)]
struct Guard {
    panic: Option<Box<dyn Any + Send>>,
    /// Why the latest callback failed, with a NUL.
    failure: String,
    cancelled: bool,
}

impl Guard {
    /// `None` if `call` panics. After that, no closure runs again.
    #[inline]
    fn catch<T>(&mut self, call: impl FnOnce() -> T) -> Option<T> {
        if self.panic.is_some() {
            return None;
        }
        // The panic is resumed, so nobody sees a broken invariant who would not have anyway.
        let outcome = panic::catch_unwind(AssertUnwindSafe(call));
        outcome.map_err(|panic| self.panic = Some(panic)).ok()
    }

    /// Runs one step of a trial, and answers the library in `raw`.
    ///
    /// # Safety
    /// `raw.output` is null, or is the library's buffer of `raw.output_bytes`.
    #[inline]
    unsafe fn step<S>(
        &mut self,
        raw: &mut hwpick_trial,
        state: &mut S,
        step: impl FnOnce(&mut Trial<'_, S>) -> Verdict,
    ) -> Option<Answered> {
        let output = match raw.output.is_null() {
            true => &mut [],
            // SAFETY: the library zeroes the buffer when it makes it, and leaves it alone meanwhile.
            false => unsafe { slice::from_raw_parts_mut(raw.output.cast(), raw.output_bytes) },
        };
        let mut trial = Trial {
            sizes: convert::trial_sizes(&raw.sizes),
            input: raw.input,
            variant: raw.variant as usize,
            checking: raw.checking,
            state,
            output: Output(output),
            time: None,
            cancelled: false,
        };
        let verdict = self.catch(|| step(&mut trial));
        self.cancelled |= trial.cancelled;
        match verdict {
            Some(Ok(result)) => Some(Answered {
                result,
                output_bytes: trial.output.0.len(),
                time_ns: trial.time.map_or(-1.0, |time| time.as_nanos() as f64),
            }),
            Some(Err(reason)) => self.fail(raw, &reason),
            None => self.fail(raw, "it panicked"),
        }
    }

    #[cold]
    fn fail(&mut self, raw: &mut hwpick_trial, reason: &str) -> Option<Answered> {
        self.failure = reason.replace('\0', " ") + "\0";
        raw.error = self.failure.as_ptr().cast();
        None
    }
}

struct Answered {
    result: Option<u64>,
    output_bytes: usize,
    time_ns: f64,
}

impl<'w, 'p, S: Send, Run> Bridge<'w, 'p, S, Run>
where
    Run: FnMut(&mut Trial<'_, S>) -> Verdict + Send,
{
    pub fn new(workload: Workload<'w, S>, run: Run, progress: Option<OnProgress<'p>>) -> Self {
        Self {
            workload,
            run,
            progress,
            guard: Guard::default(),
        }
    }

    /// `calibrate` calls the library with the callbacks that it is given, and keeps none of them.
    pub fn cross<F>(
        mut self,
        op: &Operation<F>,
        calibrate: impl FnOnce(&sys::hwpick_workload, sys::ProgressFn) -> sys::Status,
    ) -> Result<()> {
        check_rank("operation", op.dims().count())?;
        let [min, max, multiple] = self.workload.bounds()?;
        let (calls, call_count) = self.workload.listed(op.dims().count());
        let mut strings = convert::Strings::default();
        let progress = self.progress.as_ref().map(|_| Self::on_progress as _);
        let workload = sys::hwpick_workload {
            struct_size: mem::size_of::<sys::hwpick_workload>(),
            min,
            max,
            multiple,
            output_bytes: 0,
            run: Some(Self::on_run),
            prepare: Some(Self::on_prepare),
            reset: self.workload.reset.as_ref().map(|_| Self::on_reset as _),
            setup: self.workload.setup.as_ref().map(|_| Self::on_setup as _),
            agree: self.workload.agree.as_ref().map(|_| Self::on_agree as _),
            r#where: strings.optional(&self.workload.condition)?,
            calls: if call_count > 0 {
                calls.as_ptr()
            } else {
                ptr::null()
            },
            call_count,
            reserved: ptr::null(),
            user: (&mut self as *mut Self).cast(),
        };
        let result = check(calibrate(&workload, progress));
        op.context().deliver_log();
        match self.guard.panic {
            Some(panic) => panic::resume_unwind(panic),
            None => result,
        }
    }

    /// # Safety
    /// `trial` is the argument of a callback of this bridge, which lasts for `'a`.
    unsafe fn of<'a>(trial: *mut hwpick_trial) -> (&'a mut Self, &'a mut hwpick_trial) {
        // SAFETY: `user` is the bridge, and the callback has both to itself.
        unsafe { (&mut *(*trial).user.cast(), &mut *trial) }
    }

    unsafe extern "C" fn on_run(trial: *mut hwpick_trial) -> c_int {
        // SAFETY: the library calls this with a trial that has an output.
        let (bridge, trial, answered) = unsafe {
            let (bridge, trial) = Self::of(trial);
            let state = &mut bridge.workload.state;
            let answered = bridge.guard.step(trial, state, &mut bridge.run);
            (bridge, trial, answered)
        };
        match answered {
            Some(answered) if !bridge.guard.cancelled => {
                trial.result = answered.result.unwrap_or(trial.result);
                trial.output_bytes = answered.output_bytes;
                trial.time_ns = answered.time_ns;
                0
            }
            _ => {
                // A panic is held against no variant. After one in `agree`, this stops the run of
                // the reference that would settle the dispute.
                trial.cancelled = bridge.guard.cancelled || bridge.guard.panic.is_some();
                1
            }
        }
    }

    unsafe extern "C" fn on_prepare(trial: *mut hwpick_trial) -> c_int {
        // SAFETY: the library calls this with a trial that has no output yet.
        let (bridge, trial) = unsafe { Self::of(trial) };
        let workload = &mut bridge.workload;
        let mut bytes = 0;
        let prepare = |trial: &mut Trial<'_, S>| {
            bytes = workload
                .output_bytes
                .as_mut()
                .map_or(0, |of| of(trial.sizes));
            workload
                .prepare
                .as_mut()
                .map_or(Ok(None), |step| step(trial))
        };
        // SAFETY: as above.
        let answered = unsafe { bridge.guard.step(trial, &mut workload.state, prepare) };
        trial.output_bytes = bytes;
        answered.is_none().into()
    }

    unsafe extern "C" fn on_reset(trial: *mut hwpick_trial) -> c_int {
        // SAFETY: the library calls this with a trial that has an output.
        unsafe {
            let (bridge, trial) = Self::of(trial);
            let Workload { state, reset, .. } = &mut bridge.workload;
            let answered = reset
                .as_mut()
                .and_then(|f| bridge.guard.step(trial, state, f));
            answered.is_none().into()
        }
    }

    unsafe extern "C" fn on_setup(trial: *mut hwpick_trial) -> c_int {
        // SAFETY: the library calls this with a trial that has an output.
        unsafe {
            let (bridge, trial) = Self::of(trial);
            let Workload { state, setup, .. } = &mut bridge.workload;
            let answered = setup
                .as_mut()
                .and_then(|f| bridge.guard.step(trial, state, f));
            // A panic is no reason to disable the variant: the call that follows ends it all.
            (answered.is_none() && bridge.guard.panic.is_none()).into()
        }
    }

    unsafe extern "C" fn on_agree(first: *const hwpick_trial, second: *const hwpick_trial) -> bool {
        // SAFETY: the library calls this with two trials of this bridge that have been run.
        let (bridge, reference, actual) = unsafe {
            let bridge = &mut *(*first).user.cast::<Self>();
            (bridge, Answer::of(&*first), Answer::of(&*second))
        };
        let agree = bridge.workload.agree.as_mut();
        agree.and_then(|agree| bridge.guard.catch(|| agree(&reference, &actual))) == Some(true)
    }

    unsafe extern "C" fn on_progress(user: *mut c_void, now: *const sys::hwpick_progress) -> bool {
        // SAFETY: `user` is the bridge, and the callback has it to itself.
        let (bridge, now) = unsafe { (&mut *user.cast::<Self>(), &*now) };
        let watch = bridge.progress.as_mut();
        let flow = watch.and_then(|watch| bridge.guard.catch(|| watch(&Progress::from_c(now))));
        flow == Some(std::ops::ControlFlow::Continue(()))
    }
}
