//! Searching a kernel's parameters for the cheapest configuration.

use crate::convert::{array, texts, with_flag, Strings};
use crate::error::check;
use crate::{sys, Context, Error, Result};
use std::fmt::{self, Display};
use std::mem::size_of;
use std::ptr;
use std::sync::Arc;

/// A search for the cheapest configuration. It runs nothing: ask it what to measure, and tell it
/// the cost. The same seed and the same costs, told in the same order, give the same search.
///
/// ```
/// let mut tuner = hwpick::Tuner::builder()
///     .tunable("block", "32:1024:*2")
///     .tunable("layout", "rows,tiles")
///     .build()?;
/// while let Some(config) = tuner.ask()? {
///     let block = config.number("block").unwrap();
///     let penalty = if config.get("layout") == Some("rows") { 10 } else { 0 };
///     tuner.tell(&config, ((block - 256).abs() + penalty + 1) as f64)?;
/// }
/// assert_eq!(tuner.result()?.best.unwrap().to_string(), "block=256 layout=tiles");
/// # Ok::<(), hwpick::Error>(())
/// ```
#[derive(Debug)]
pub struct Tuner {
    raw: *mut sys::hwpick_tuner,
    /// Its configurations share these, which is also how it knows its own.
    names: Arc<[String]>,
    /// Those handed out, by index.
    configs: Vec<*const sys::hwpick_config>,
}

// SAFETY: the C tuner and its configurations belong to no thread.
unsafe impl Send for Tuner {}
// SAFETY: every call into it takes `&mut self`.
unsafe impl Sync for Tuner {}

impl Drop for Tuner {
    fn drop(&mut self) {
        // SAFETY: a `Config` is a copy, so nothing points into the tuner.
        unsafe { sys::hwpick_tuner_destroy(self.raw) }
    }
}

/// A value for each tunable. It displays as `block=256 layout=tiles`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Config {
    index: usize,
    names: Arc<[String]>,
    values: Vec<String>,
    numbers: Vec<i64>,
}

impl Config {
    /// Counts distinct configurations from 0, in the order they were handed out.
    pub fn index(&self) -> usize {
        self.index
    }

    /// The values, in the order of the tunables.
    pub fn values(&self) -> &[String] {
        &self.values
    }

    /// The value of a tunable, if there is one of that name.
    pub fn get(&self, name: &str) -> Option<&str> {
        Some(&self.values[self.position(name)?])
    }

    /// The same, if it is a whole number.
    pub fn number(&self, name: &str) -> Option<i64> {
        let at = self.position(name)?;
        // C gives 0 for a value that is not a number.
        (self.numbers[at] != 0 || self.values[at].parse() == Ok(0)).then_some(self.numbers[at])
    }

    fn position(&self, name: &str) -> Option<usize> {
        self.names.iter().position(|each| each == name)
    }
}

impl Display for Config {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (at, (name, value)) in self.names.iter().zip(&self.values).enumerate() {
            write!(f, "{}{name}={value}", if at > 0 { " " } else { "" })?;
        }
        Ok(())
    }
}

/// How a search stands.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Tuning {
    /// The cheapest configuration, once one works.
    pub best: Option<Config>,
    /// The median of its finals, or else its one measurement.
    pub cost: Option<f64>,
    /// A finalist that the finals could not tell from the best.
    pub tied: Option<Config>,
    /// The cost of the defaults, if there are any and they work.
    pub default_cost: Option<f64>,
    /// The distinct configurations told.
    pub evaluations: usize,
    /// How many of those failed.
    pub failures: usize,
    /// The finished rounds of the finals.
    pub rounds: usize,
    /// How many configurations there are, unless too many to count.
    pub space_size: Option<u64>,
    /// The tunables that never moved the cost, which usually means that they miss the kernel.
    pub no_effect: Vec<String>,
}

impl Tuner {
    /// Starts to describe a search.
    pub fn builder() -> TunerBuilder {
        TunerBuilder::default()
    }

    /// The next configuration to measure. Several may be outstanding during the search. `None`
    /// means that the tuning is over, unless a cost is still to be told.
    pub fn ask(&mut self) -> Result<Option<Config>> {
        let mut raw = ptr::null();
        // SAFETY: the tuner is live, and gives null or a configuration of its own.
        unsafe {
            check(sys::hwpick_tuner_ask(self.raw, &mut raw))?;
            Ok((!raw.is_null()).then(|| self.copy(raw)))
        }
    }

    /// As an [`ask`](Self::ask), but the caller chooses: a hunch, or an earlier run's result.
    pub fn propose(&mut self, values: impl IntoIterator<Item = impl Display>) -> Result<Config> {
        let (mut strings, mut raw) = (Strings::default(), ptr::null());
        let values = c_row(&mut strings, &to_row(values), self.names.len())?;
        // SAFETY: the tuner is live, and there is a value for each tunable.
        unsafe {
            check(sys::hwpick_tuner_propose(
                self.raw,
                values.as_ptr(),
                &mut raw,
            ))?;
            Ok(self.copy(raw))
        }
    }

    /// Answers an ask. Lower is better.
    pub fn tell(&mut self, config: &Config, cost: f64) -> Result<()> {
        if !Arc::ptr_eq(&config.names, &self.names) {
            let message = "the configuration is not from this tuner";
            return Err(Error::invalid(message.into()));
        }
        // SAFETY: the tuner is live, and so are its configurations.
        check(unsafe { sys::hwpick_tuner_tell(self.raw, self.configs[config.index], cost) })
    }

    /// Answers an ask with a failure, which rules the configuration out for good.
    pub fn tell_failure(&mut self, config: &Config) -> Result<()> {
        self.tell(config, f64::NAN)
    }

    /// A warm start, before the first ask: the cost of `values` on another device. `source` numbers
    /// the devices, up to 16.
    pub fn warm(
        &mut self,
        source: u32,
        values: impl IntoIterator<Item = impl Display>,
        cost: f64,
    ) -> Result<()> {
        let mut strings = Strings::default();
        let values = c_row(&mut strings, &to_row(values), self.names.len())?;
        // SAFETY: the tuner is live, and there is a value for each tunable.
        check(unsafe { sys::hwpick_tuner_warm(self.raw, source, values.as_ptr(), cost) })
    }

    /// Ends the search before its budget, as when time is up. Later asks give only the finals.
    pub fn end_search(&mut self) {
        // SAFETY: the tuner is live.
        unsafe { sys::hwpick_tuner_end_search(self.raw) }
    }

    /// How things stand, at any time.
    pub fn result(&mut self) -> Result<Tuning> {
        let mut raw = ptr::null();
        // SAFETY: the result holds until the next such call, which `&mut self` keeps away.
        let (raw, [best, tied]) = unsafe {
            check(sys::hwpick_tuner_result(self.raw, &mut raw))?;
            let copy =
                |config: *const sys::hwpick_config| (!config.is_null()).then(|| self.copy(config));
            (&*raw, [(*raw).best, (*raw).tied].map(copy))
        };
        let idle = (0..self.names.len()).filter(|at| raw.no_effect >> at & 1 == 1);
        Ok(Tuning {
            cost: best.is_some().then_some(raw.cost),
            best,
            tied,
            default_cost: raw.default_cost.is_finite().then_some(raw.default_cost),
            evaluations: raw.evaluations,
            failures: raw.failures,
            rounds: raw.rounds,
            space_size: (raw.space_size > 0).then_some(raw.space_size),
            no_effect: idle.map(|at| self.names[at].clone()).collect(),
        })
    }

    /// # Safety
    /// `raw` is a configuration of this tuner.
    unsafe fn copy(&mut self, raw: *const sys::hwpick_config) -> Config {
        // SAFETY: it has that many values and numbers, and lasts as long as the tuner.
        let config = unsafe {
            Config {
                index: (*raw).index,
                names: self.names.clone(),
                values: texts((*raw).values, (*raw).count),
                numbers: array((*raw).numbers, (*raw).count).into(),
            }
        };
        let count = self.configs.len().max(config.index + 1);
        self.configs.resize(count, ptr::null());
        self.configs[config.index] = raw;
        config
    }
}

fn to_row(values: impl IntoIterator<Item = impl Display>) -> Vec<String> {
    values.into_iter().map(|value| value.to_string()).collect()
}

/// C reads a value for each tunable, however many there are.
fn c_row(strings: &mut Strings, row: &[String], width: usize) -> Result<Vec<sys::Text>> {
    if row.len() != width {
        let message = format!("{row:?} is not one value for each of {width} tunables");
        return Err(Error::invalid(message));
    }
    row.iter().map(|value| strings.add(value)).collect()
}

/// The space and the settings of a [`Tuner`].
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct TunerBuilder {
    tunables: Vec<(String, Option<String>)>,
    candidates: Vec<Vec<String>>,
    constraint: Option<String>,
    defaults: Option<Vec<String>>,
    context: Option<Context>,
    budget: u64,
    seed: u64,
    finalists: u64,
    rounds: u64,
    flags: u64,
}

impl TunerBuilder {
    /// Adds a parameter with its values and inclusive ranges, between commas: `"rows,tiles"`,
    /// `"1:8"`, `"32:1024:32"`, `"1:64:*2"`.
    pub fn tunable(mut self, name: impl Into<String>, values: impl Into<String>) -> Self {
        self.tunables.push((name.into(), Some(values.into())));
        self
    }

    /// Adds a parameter whose values come from the [candidates](Self::candidate).
    pub fn column(mut self, name: impl Into<String>) -> Self {
        self.tunables.push((name.into(), None));
        self
    }

    /// Adds a configuration to try: a value for each [column](Self::column). No others are tried.
    pub fn candidate(mut self, values: impl IntoIterator<Item = impl Display>) -> Self {
        self.candidates.push(to_row(values));
        self
    }

    /// A condition on the tunables: `"x * y <= 1024"`.
    pub fn constraint(mut self, condition: impl Into<String>) -> Self {
        self.constraint = Some(condition.into());
        self
    }

    /// Lets the constraint name this machine's facts too.
    pub fn context(mut self, context: &Context) -> Self {
        self.context = Some(context.clone());
        self
    }

    /// What the kernel uses today. It is measured first, joins the finals and wins a tie.
    pub fn defaults(mut self, values: impl IntoIterator<Item = impl Display>) -> Self {
        self.defaults = Some(to_row(values));
        self
    }

    /// The most distinct configurations to measure. The default, and 0, is 100.
    pub fn budget(mut self, configurations: u64) -> Self {
        self.budget = configurations;
        self
    }

    /// The seed of the search.
    pub fn seed(mut self, seed: u64) -> Self {
        self.seed = seed;
        self
    }

    /// How many of the best are measured again, up to 16, and how many times each, up to 64. By
    /// default 3 and 5. With 0 for either, nothing is measured twice.
    pub fn finals(mut self, finalists: u64, rounds: u64) -> Self {
        (self.finalists, self.rounds) = (finalists, rounds);
        let none = finalists == 0 || rounds == 0;
        self.flags = with_flag(self.flags, sys::HWPICK_TUNER_NO_FINALS, none);
        self
    }

    /// Checks the space, which must not be empty.
    pub fn build(self) -> Result<Tuner> {
        let (mut strings, width) = (Strings::default(), self.tunables.len());
        let mut tunables = Vec::new();
        for (name, values) in &self.tunables {
            let (name, values) = (strings.add(name)?, strings.optional(values)?);
            tunables.push(sys::hwpick_tunable { name, values });
        }
        let mut row = |row: &Vec<String>| c_row(&mut strings, row, width);
        let defaults = self.defaults.as_ref().map(&mut row).transpose()?;
        let candidates: Result<Vec<_>> = self.candidates.iter().map(row).collect();
        let candidates = Some(candidates?.concat()).filter(|all| !all.is_empty());
        let params = sys::hwpick_tuner_params {
            struct_size: size_of::<sys::hwpick_tuner_params>(),
            tunables: tunables.as_ptr(),
            tunable_count: width,
            tunable_size: size_of::<sys::hwpick_tunable>(),
            candidates: candidates.as_ref().map_or(ptr::null(), |all| all.as_ptr()),
            candidate_count: self.candidates.len(),
            r#where: strings.optional(&self.constraint)?,
            defaults: defaults.as_ref().map_or(ptr::null(), |row| row.as_ptr()),
            budget: self.budget,
            seed: self.seed,
            finalists: self.finalists,
            rounds: self.rounds,
            flags: self.flags,
        };
        let mut tuner = Tuner {
            raw: ptr::null_mut(),
            names: self.tunables.into_iter().map(|(name, _)| name).collect(),
            configs: Vec::new(),
        };
        let context = self.context.as_ref().map_or(ptr::null_mut(), Context::raw);
        // SAFETY: the context is null or open, and all that `params` points to outlives the call.
        let status = unsafe { sys::hwpick_tuner_create(context, &mut tuner.raw, &params) };
        match &self.context {
            Some(context) => context.finish(status)?,
            None => check(status)?,
        }
        Ok(tuner)
    }
}
