//! What the tests share.
#![allow(dead_code)]

use hwpick::{Context, ContextBuilder, ErrorKind, Operation, Trial, Variant, Workload};
use std::fmt::Debug;
use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;
use std::{env, fs, process};

/// A folder that is removed afterwards.
pub struct Scratch(PathBuf);

impl Scratch {
    pub fn new() -> Self {
        static MADE: AtomicUsize = AtomicUsize::new(0);
        let number = MADE.fetch_add(1, Ordering::Relaxed);
        let path = env::temp_dir().join(format!("hwpick-test-{}-{number}", process::id()));
        fs::create_dir(&path).unwrap();
        Self(path)
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.join(name)
    }

    /// A context that reads and locks only what is in here.
    pub fn builder(&self) -> ContextBuilder {
        let builder = Context::builder().app("test").environment(false);
        builder
            .profile_path(self.path("profile"))
            .lock_path(self.path("lock"))
    }

    pub fn context(&self) -> Context {
        self.builder().open().unwrap()
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        fs::remove_dir_all(&self.0).ok();
    }
}

pub fn isolated() -> ContextBuilder {
    Context::builder().environment(false)
}

/// An operation of `n`, whose second variant serves from 10 until there are measurements.
pub fn pair<F>(context: &Context, linear: F, flat: F) -> Operation<F> {
    Operation::builder("op")
        .dims("n")
        .variant("linear", linear)
        .variant(Variant::new("flat").when("n >= 10"), flat)
        .build(context)
        .unwrap()
}

/// The costs of that pair cross at 100.
pub fn cost(variant: usize, n: usize) -> Duration {
    Duration::from_micros([n as u64, 100][variant])
}

/// A call that reports its cost, so no real timing counts.
pub fn scripted<S>(trial: &mut Trial<S>) -> usize {
    trial.report_time(cost(trial.variant, trial.sizes[0]));
    trial.sizes[0]
}

pub fn up_to_1000<'a>() -> Workload<'a> {
    Workload::new([1..=1000])
}

/// Never reached: a calibration ends when more measuring would change nothing.
pub const AMPLE: Duration = Duration::from_secs(600);

#[track_caller]
pub fn assert_fails<T: Debug>(result: hwpick::Result<T>, kind: ErrorKind, part: &str) {
    let error = result.unwrap_err();
    assert_eq!(error.kind(), kind, "{error}");
    assert!(error.to_string().contains(part), "{error}");
}
