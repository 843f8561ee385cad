//! Picks the fastest code path for the machine it runs on.
//!
//! Declare the [`Variant`]s of an [`Operation`]. hwpick checks them against the first, times them
//! on a [`Workload`], keeps the result in a profile, and routes each call by its size.
//!
//! ```
//! use hwpick::{Context, Operation, Variant};
//!
//! fn scan(sorted: &[u32], key: u32) -> bool {
//!     sorted.contains(&key)
//! }
//! fn bisect(sorted: &[u32], key: u32) -> bool {
//!     sorted.binary_search(&key).is_ok()
//! }
//!
//! let context = Context::new("myapp")?;
//! let find = Operation::<fn(&[u32], u32) -> bool>::builder("find")
//!     .dims("n")
//!     .variant("scan", scan)
//!     .variant(Variant::new("bisect").when("n >= 64"), bisect)
//!     .build(&context)?;
//!
//! let keys = [2, 3, 5, 7];
//! assert!(find.select(keys.len())(&keys, 5));
//! println!("{}", find.explain(keys.len())?);
//! # Ok::<(), hwpick::Error>(())
//! ```
//!
//! | To | Start from |
//! |---|---|
//! | route calls, force or disable a variant | [`Operation`] |
//! | measure | [`Operation::calibrate_if_needed`], [`Workload`] |
//! | learn from the program's own calls | [`Operation::call`], [`Call`] |
//! | load, ship and save profiles | [`ContextBuilder`], [`Context::save_profile`] |
//! | ask about the machine | [`Context::cpu`], [`Context::gpus`], [`Context::identify`] |
//! | search a kernel's parameters | [`Tuner`] |
//!
//! The crate compiles the C library into the program. Profiles, expressions and the `HWPICK_*`
//! variables are that library's, so the `hwpick` command explains a Rust program's routes too.

#![warn(missing_docs, missing_debug_implementations)]
#![warn(clippy::undocumented_unsafe_blocks)]
#![deny(unsafe_op_in_unsafe_fn)]

mod bridge;
mod calibrate;
mod context;
mod convert;
mod cpu;
mod declare;
mod enums;
mod error;
mod explain;
mod gpu;
mod identify;
mod live;
mod operation;
mod pick;
mod sys;
mod trial;
mod tune;
mod workload;

pub use calibrate::{CalibrateOptions, Progress, Timing};
pub use context::{merge_profiles, Context, ContextBuilder};
pub use cpu::{Cache, CoreKind, Cpu, Fact, NumaNode};
pub use declare::{OperationBuilder, Switch, Variant};
pub use enums::{
    Api, CacheType, CoreOrder, DriverStatus, ErrorKind, GpuKind, Learning, LogLevel, OffloadReason,
    Source, Stage, Tier, Vendor,
};
pub use error::{Error, Result};
pub use explain::{Candidate, Explanation, Offload, Route, Routes};
pub use gpu::{AskOptions, Driver, Gpu, GpuLink};
pub use identify::{Capability, Evidence, Identity};
pub use live::{Call, LiveTotals};
pub use operation::Operation;
pub use pick::Sizes;
pub use trial::{Answer, Element, Outcome, Output, Trial};
pub use tune::{Config, Tuner, TunerBuilder, Tuning};
pub use workload::Workload;

#[doc(hidden)]
pub use sys::hwpick_helper_main as __helper_main;

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Manual;
