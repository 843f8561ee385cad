//! Learning from the program's own calls. The quick way through is that of hwpick/live.h.

use crate::{convert, sys, Context, Learning, Operation, Result, Sizes};
use std::cell::Cell;
use std::sync::atomic::Ordering::Acquire;
use std::time::Duration;
use std::{fmt, mem, ptr, thread};

thread_local! {
    static DICE: Cell<u32> = const { Cell::new(0) };
}

/// One call that its operation may learn from, begun by [`Operation::begin`].
///
/// Dropping it ends the call, unless the thread is panicking. A `?`, or a future that is cancelled
/// at an `.await`, drops it too: there, use [`abandon_on_drop`](Self::abandon_on_drop), or a call
/// that gave up early passes for a fast one.
#[must_use = "dropping it ends the call, before its variant has run"]
pub struct Call<'op, F = ()> {
    op: &'op Operation<F>,
    variant: usize,
    /// Few calls have one.
    timing: Option<sys::hwpick_call>,
    ends_on_drop: bool,
}

/// An operation's live calls since it was built. Most are not looked at, so all but the counts of
/// timings and changes are estimates.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct LiveTotals {
    /// Timed or not.
    pub calls: u64,
    /// Those that gave a timing.
    pub timed_calls: u64,
    /// The timed calls that left the routes.
    pub trials: u64,
    /// What the calls took.
    pub time: Duration,
    /// What they would have taken by the hint and the rules alone.
    pub rules_time: Duration,
    /// What the trials took beyond the routes' variants.
    pub trial_loss: Duration,
    /// How often learning has replaced the routes.
    pub route_changes: u64,
}

impl<F> Operation<F> {
    /// Gives `run` a variant's code, to run once, and learns from how long that takes. Nearly always
    /// that is [`select`](Self::select)'s, and nothing is timed. A panic is no timing.
    ///
    /// If `run` can fail, use [`try_call`](Self::try_call). If it only starts the work, as by
    /// returning a future or an iterator, use [`begin`](Self::begin).
    #[inline(always)]
    pub fn call<'op, T>(&'op self, sizes: impl Sizes, run: impl FnOnce(&'op F) -> T) -> T {
        self.call_and_judge(sizes, run, |_| true)
    }

    /// As [`call`](Self::call), and an `Err` is no timing.
    #[inline(always)]
    pub fn try_call<'op, T, E>(
        &'op self,
        sizes: impl Sizes,
        run: impl FnOnce(&'op F) -> Result<T, E>,
    ) -> Result<T, E> {
        self.call_and_judge(sizes, run, Result::is_ok)
    }

    /// As [`call`](Self::call), for work that does not fit in a closure.
    #[inline(always)]
    pub fn begin(&self, sizes: impl Sizes) -> Call<'_, F> {
        match self.throw_dice() {
            true => self.look(sizes, None),
            false => Call::new(self, self.pick(sizes), None),
        }
    }

    /// The same for [`pick_among`](Self::pick_among), and it panics as that does.
    pub fn begin_among(&self, sizes: impl Sizes, allowed: &[bool]) -> Call<'_, F> {
        match self.throw_dice() {
            true => self.look(sizes, Some(allowed)),
            false => Call::new(self, self.pick_among(sizes, allowed), None),
        }
    }

    /// The share of the operation's time that trials may lose, from 0 to 0.5. It starts as 0.02.
    pub fn set_trial_share(&self, share: f64) -> Result<()> {
        // SAFETY: the operation lives as long as `self`.
        self.finish(unsafe { sys::hwpick_op_set_trial_share(self.handle.raw, share) })
    }

    /// What its live calls have come to.
    pub fn live_totals(&self) -> Result<LiveTotals> {
        // SAFETY: it holds only numbers.
        let mut raw: sys::hwpick_live_totals = unsafe { mem::zeroed() };
        raw.struct_size = mem::size_of_val(&raw);
        // SAFETY: the operation lives as long as `self`.
        self.finish(unsafe { sys::hwpick_op_live_totals(self.handle.raw, &mut raw) })?;
        let duration = |ns| convert::duration(ns).unwrap_or_default();
        Ok(LiveTotals {
            calls: raw.calls,
            timed_calls: raw.timed_calls,
            trials: raw.trials,
            time: duration(raw.time_ns),
            rules_time: duration(raw.rules_time_ns),
            trial_loss: duration(raw.trial_loss_ns),
            route_changes: raw.route_changes,
        })
    }

    /// Whether the library wants to look at this call.
    #[inline(always)]
    fn throw_dice(&self) -> bool {
        let roll =
            |dice: &Cell<u32>| dice.replace(dice.get().wrapping_add(sys::HWPICK_PRIVATE_ROLL));
        // SAFETY: an operation starts with one, which the library changes only by atomic stores.
        let front = unsafe { &*self.handle.raw.cast::<sys::hwpick_private_op>() };
        DICE.with(roll) as usize <= front.look_at.load(Acquire)
    }

    #[cold]
    #[inline(never)]
    fn look(&self, sizes: impl Sizes, allowed: Option<&[bool]>) -> Call<'_, F> {
        let allowed = allowed.map_or(ptr::null(), |allowed| self.flags_of(allowed));
        let (op, dims) = (self.handle.raw, sizes.dims());
        let (dims, count) = (dims.as_ref().as_ptr(), dims.as_ref().len());
        // SAFETY: it holds only numbers.
        let mut raw: sys::hwpick_call = unsafe { mem::zeroed() };
        // SAFETY: the operation lives as long as `self`, and there is a flag for each variant.
        let variant = DICE.with(|dice| unsafe {
            sys::hwpick_private_look(op, dims, count, allowed, &mut raw, dice.as_ptr())
        });
        Call::new(
            self,
            variant as usize,
            (raw.private_seal != 0).then_some(raw),
        )
    }

    /// The quick way has no guard, and so nothing to do after `run`.
    #[inline(always)]
    fn call_and_judge<'op, T>(
        &'op self,
        sizes: impl Sizes,
        run: impl FnOnce(&'op F) -> T,
        finished: impl FnOnce(&T) -> bool,
    ) -> T {
        match self.throw_dice() {
            true => self.look_and_call(sizes, run, finished),
            false => run(self.select(sizes)),
        }
    }

    #[cold]
    #[inline(never)]
    fn look_and_call<'op, T>(
        &'op self,
        sizes: impl Sizes,
        run: impl FnOnce(&'op F) -> T,
        finished: impl FnOnce(&T) -> bool,
    ) -> T {
        let call = self.look(sizes, None).abandon_on_drop();
        let outcome = run(call.code());
        if finished(&outcome) {
            call.end();
        }
        outcome
    }
}

impl<'op, F> Call<'op, F> {
    #[inline(always)]
    fn new(op: &'op Operation<F>, variant: usize, timing: Option<sys::hwpick_call>) -> Self {
        Self {
            op,
            variant,
            timing,
            ends_on_drop: true,
        }
    }

    /// Makes only [`end`](Self::end) and [`end_with_time`](Self::end_with_time) give a timing.
    #[inline(always)]
    pub fn abandon_on_drop(mut self) -> Self {
        self.ends_on_drop = false;
        self
    }

    /// The index of the variant to run, once.
    #[inline(always)]
    pub fn variant(&self) -> usize {
        self.variant
    }

    /// Its code.
    #[inline(always)]
    pub fn code(&self) -> &'op F {
        // SAFETY: the library names one of the declared variants, whose code is here.
        unsafe { self.op.code.get_unchecked(self.variant) }
    }

    /// Whether its time is wanted. If not, there is no need to measure it.
    #[inline(always)]
    pub fn is_timed(&self) -> bool {
        self.timing.is_some()
    }

    /// Says that the variant has finished.
    #[inline(always)]
    pub fn end(mut self) {
        // SAFETY: its operation is still borrowed.
        self.close(|raw| unsafe { sys::hwpick_end(raw) });
    }

    /// Ends it with a time that the caller measured, as by a device's events. A time that is not
    /// above 0 and below a day is ignored.
    #[inline(always)]
    pub fn end_with_time(mut self, time: Duration) {
        // SAFETY: its operation is still borrowed.
        self.close(|raw| unsafe { sys::hwpick_end_with_time(raw, time.as_nanos() as f64) });
    }

    /// Ends it with no timing, as after an error.
    #[inline(always)]
    pub fn abandon(self) {
        drop(self.abandon_on_drop());
    }

    #[inline(always)]
    fn close(&mut self, how: impl FnOnce(&mut sys::hwpick_call)) {
        if let Some(mut raw) = self.timing.take() {
            how(&mut raw);
        }
    }
}

impl<F> Drop for Call<'_, F> {
    #[inline(always)]
    fn drop(&mut self) {
        let ends = self.ends_on_drop;
        // SAFETY: its operation is still borrowed.
        self.close(|raw| unsafe {
            match ends && !thread::panicking() {
                true => sys::hwpick_end(raw),
                false => sys::hwpick_abandon(raw),
            }
        });
    }
}

impl<F> fmt::Debug for Call<'_, F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Call")
            .field("variant", &self.op.variant_names()[self.variant])
            .field("is_timed", &self.is_timed())
            .finish_non_exhaustive()
    }
}

impl Context {
    /// For all of its operations, now and later. `HWPICK_LEARN=off` freezes them, whatever is set.
    pub fn set_learning(&self, learning: Learning) -> Result<()> {
        // SAFETY: the context is open.
        self.finish(unsafe { sys::hwpick_set_learning(self.raw(), learning as u32) })
    }

    /// Learns from the calls that have ended. Under [`Learning::OnRequest`], call it from a thread
    /// of your own every few milliseconds: an operation holds only so many, and then times no more.
    pub fn learn(&self) -> Result<()> {
        // SAFETY: the context is open.
        self.finish(unsafe { sys::hwpick_learn(self.raw()) })
    }
}
