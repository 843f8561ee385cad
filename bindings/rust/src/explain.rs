//! Why a call goes where it does.

use crate::convert::{self, duration, list, optional_text, text, texts};
use crate::{sys, CoreOrder, OffloadReason, Operation, Result, Sizes, Source};
use std::ops::RangeInclusive;
use std::time::{Duration, SystemTime};
use std::{fmt, ptr};

/// Why a call goes where it does. It displays as lines for a person.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Explanation {
    /// What a pick gives.
    pub variant: usize,
    /// What decided.
    pub source: Source,
    /// The entry, variable, rule or measurement that did.
    pub evidence: String,
    /// The best other variant by measurement.
    pub runner_up: Option<usize>,
    /// Its cost over the chosen one's: 1.25 is 25% slower.
    pub margin: Option<f64>,
    /// The measurements cannot tell those two apart.
    pub tie: bool,
    /// There are measurements, but not of every eligible variant.
    pub partial: bool,
    /// Measurements decided, but the call lies outside their range.
    pub extrapolated: bool,
    /// Measurements decided, but the machine was busy when they were taken.
    pub disturbed: bool,
    /// One for each variant, in order.
    pub candidates: Vec<Candidate>,
    /// What was passed over and why: stale measurements, a damaged profile, unusable overrides.
    pub notes: Vec<String>,
    /// Override entries that name none of the context's operations so far.
    pub unmatched: Vec<String>,
    /// The kind of core that this is about, if the operation is routed by core.
    pub core: Option<CoreOrder>,
    /// Whether the call goes to a GPU, if the operation has that choice to make.
    pub offload: Option<Offload>,
    /// The CPU model whose measurements are in use, if it is not this one.
    pub borrowed_from: Option<String>,
    /// The indexes of the dimensions that were consulted on the way to this answer.
    pub deciding_dims: Vec<usize>,
    /// How far a calibration compared answers with the reference's, if one did.
    pub checks: Option<String>,
    /// If the route was learnt live, from how many timed calls. Otherwise 0.
    pub live_calls: u64,
    text: String,
}

/// How one variant fares for the call explained.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Candidate {
    /// The variant's name.
    pub name: String,
    /// Why it lost, or `"chosen"`.
    pub reason: String,
    /// One steady call, interpolated.
    pub time: Option<Duration>,
    /// Paid once per process.
    pub setup: Option<Duration>,
    /// Whether a pick may name it.
    pub eligible: bool,
    /// It gave a wrong result in a calibration.
    pub rejected: bool,
    /// When those times were measured.
    pub measured: Option<SystemTime>,
    /// Its [`valid`](crate::Variant::valid) holds for this call.
    pub valid: bool,
    /// By the caller of [`Operation::explain_among`].
    pub allowed: bool,
    /// It failed or crashed on a call like this one, and is given no such call for now.
    pub set_aside: bool,
    /// A calibration compared its answers on calls like this one.
    pub checked: bool,
    /// Live calls like this one may not try it: its `when` fails and may be a guard, or it crashed.
    pub held_back: bool,
}

/// Why a call is, or is not, sent to a GPU.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Offload {
    /// The reason.
    pub reason: OffloadReason,
    /// Its name, then its figures.
    pub text: String,
    /// Under the threshold: the next size, in the first dimension, that goes to the GPU.
    pub from: Option<usize>,
}

/// An operation's routes. They display as a table of ranges, winners and margins.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Routes {
    /// The names of the dimensions.
    pub dims: Vec<String>,
    /// They cover every call once, for each kind of core.
    pub routes: Vec<Route>,
    /// The indexes of the dimensions on which some route depends.
    pub deciding_dims: Vec<usize>,
    text: String,
}

/// The calls that go to one variant for one reason: those in a box that meet its condition.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Route {
    /// A range for each dimension. One with no end runs to `usize::MAX`.
    pub sizes: Vec<RangeInclusive<usize>>,
    /// What a box cannot say, as an expression: `"m % 16 == 0"`. `None` is the whole box.
    pub condition: Option<String>,
    /// What a pick gives.
    pub variant: usize,
    /// What decided.
    pub source: Source,
    /// The best other variant, at the middle of the box's measured part.
    pub runner_up: Option<usize>,
    /// Its cost over the chosen one's.
    pub margin: Option<f64>,
    /// The measurements cannot tell those two apart.
    pub tie: bool,
    /// The kind of core, if the operation is routed by core.
    pub core: Option<CoreOrder>,
    /// It was learnt from live calls.
    pub live: bool,
}

impl<F> Operation<F> {
    /// Why a call of this size goes where it does. It measures nothing, and is not for a hot path.
    pub fn explain(&self, sizes: impl Sizes) -> Result<Explanation> {
        self.explain_among(sizes, &vec![true; self.code.len()])
    }

    /// The same for [`pick_among`](Self::pick_among), and it panics as that does.
    pub fn explain_among(&self, sizes: impl Sizes, allowed: &[bool]) -> Result<Explanation> {
        let allowed = self.flags_of(allowed);
        let (dims, mut raw) = (sizes.dims(), ptr::null());
        // SAFETY: the operation lives as long as `self`. The result is copied, then released.
        unsafe {
            let (op, dims) = (self.handle.raw, dims.as_ref());
            self.finish(sys::hwpick_explain_among(
                op,
                &mut raw,
                dims.as_ptr(),
                dims.len(),
                allowed,
            ))?;
            let explanation = Explanation::from_c(&*raw);
            sys::hwpick_explanation_destroy(raw);
            Ok(explanation)
        }
    }

    /// The routes as they are now.
    pub fn routes(&self) -> Result<Routes> {
        let mut raw = ptr::null();
        // SAFETY: the operation lives as long as `self`. The result is copied, then released.
        unsafe {
            self.finish(sys::hwpick_routes_create(self.handle.raw, &mut raw))?;
            let all = &*raw;
            let routes = Routes {
                dims: texts(all.dims, all.dim_count),
                routes: list(all.routes, all.route_count)
                    .map(|route| Route::from_c(route, all.dim_count))
                    .collect(),
                deciding_dims: indexes(all.deciding_dims),
                text: text(all.text),
            };
            sys::hwpick_routes_destroy(raw);
            Ok(routes)
        }
    }
}

fn indexes(bits: u64) -> Vec<usize> {
    (0..sys::HWPICK_MAX_DIMS)
        .filter(|dim| bits >> dim & 1 == 1)
        .collect()
}

impl Explanation {
    /// The name of the variant that was chosen.
    pub fn name(&self) -> &str {
        &self.candidates[self.variant].name
    }

    /// # Safety
    /// The library made `raw`.
    unsafe fn from_c(raw: &sys::hwpick_explanation) -> Self {
        // SAFETY: its strings and lists are valid as long as it is.
        unsafe {
            let candidates = list(raw.candidates, raw.candidate_count).map(|each| Candidate {
                name: text(each.name),
                reason: text(each.reason),
                time: duration(each.time_ns),
                setup: duration(each.setup_ns),
                eligible: each.eligible,
                rejected: each.rejected,
                measured: convert::date(each.measured_unix_us),
                valid: each.valid,
                allowed: each.allowed,
                set_aside: each.set_aside,
                checked: each.checked,
                held_back: each.held_back,
            });
            Self {
                variant: raw.variant as usize,
                source: Source::from_c(raw.source),
                evidence: text(raw.evidence),
                runner_up: convert::variant(raw.runner_up),
                margin: (raw.margin > 0.0).then_some(raw.margin),
                tie: raw.tie,
                partial: raw.partial,
                extrapolated: raw.extrapolated,
                disturbed: raw.disturbed,
                candidates: candidates.collect(),
                notes: texts(raw.notes, raw.note_count),
                unmatched: texts(raw.unmatched, raw.unmatched_count),
                core: CoreOrder::known(raw.core),
                offload: OffloadReason::known(raw.offload).map(|reason| Offload {
                    reason,
                    text: text(raw.offload_text),
                    from: (raw.offload_from > 0).then(|| convert::size(raw.offload_from)),
                }),
                borrowed_from: optional_text(raw.borrowed_from),
                checks: optional_text(raw.checks),
                live_calls: raw.live_calls,
                deciding_dims: indexes(raw.deciding_dims),
                text: text(raw.text),
            }
        }
    }
}

impl Route {
    /// # Safety
    /// The library made `raw`.
    unsafe fn from_c(raw: &sys::hwpick_route, dim_count: usize) -> Self {
        let range = |dim: usize| convert::size(raw.min[dim])..=convert::size(raw.max[dim]);
        Self {
            sizes: (0..dim_count).map(range).collect(),
            // SAFETY: its strings are valid as long as it is.
            condition: unsafe { optional_text(raw.condition) },
            variant: raw.variant as usize,
            source: Source::from_c(raw.source),
            runner_up: convert::variant(raw.runner_up),
            margin: (raw.margin > 0.0).then_some(raw.margin),
            tie: raw.tie,
            core: CoreOrder::known(raw.core),
            live: raw.live,
        }
    }
}

impl fmt::Display for Explanation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.text.trim_end())
    }
}

impl fmt::Display for Routes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.text.trim_end())
    }
}
