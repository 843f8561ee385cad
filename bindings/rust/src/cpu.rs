//! What hwpick knows of the machine: named facts, the CPU, and captures.

use crate::convert::{array, known, list, optional_text, text, texts, Strings};
use crate::{sys, CacheType, Context, CoreOrder, Result};
use std::ptr;

/// The value of a fact.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Fact {
    /// A number, or 1 or 0 for yes or no.
    Number(i64),
    /// A name.
    Text(String),
}

/// The machine's processors and memory.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Cpu {
    /// `"x86_64"`, `"aarch64"`
    pub arch: Option<String>,
    /// `"intel"`, `"amd"`, `"arm"`, `"apple"`
    pub vendor: Option<String>,
    /// For people. Different generations may share one.
    pub model: Option<String>,
    /// `"zen5"`, `"alderlake"`. On Arm, that of the fastest kind of core.
    pub uarch: Option<String>,
    /// The model by its numbers, as profiles file it.
    pub id: String,
    /// What baselines of CPU benchmarks are filed under.
    pub key: String,
    /// The logical CPUs that are online.
    pub logical: Option<usize>,
    /// The physical cores that are online.
    pub cores: Option<usize>,
    /// The packages that are online.
    pub packages: Option<usize>,
    /// What this process may use: the least of its affinity, its cpuset and its quota.
    pub threads: usize,
    /// Its physical cores outside the efficiency kinds, within the quota.
    pub fast_cores: usize,
    /// Those that are usable, without `cpu.`.
    pub features: Vec<String>,
    /// The fastest first.
    pub kinds: Vec<CoreKind>,
    /// By level.
    pub caches: Vec<Cache>,
    /// None if the OS shows none.
    pub numa_nodes: Vec<NumaNode>,
    /// The machine's memory.
    pub memory_bytes: Option<u64>,
    /// The control group's limit.
    pub memory_limit_bytes: Option<u64>,
}

/// Cores of one design.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct CoreKind {
    /// `"cortex_a55"`, `"gracemont"`
    pub uarch: Option<String>,
    /// The OS's numbers for its online CPUs, ascending.
    pub cpus: Vec<u32>,
    /// Its physical cores.
    pub cores: Option<usize>,
    /// Known for a core that hwpick lists.
    pub in_order: Option<bool>,
    /// Never true of all of a machine's kinds.
    pub efficiency: bool,
}

/// Caches that are alike.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Cache {
    /// 1 is nearest the core.
    pub level: Option<u32>,
    /// What they hold.
    pub cache_type: CacheType,
    /// The size of each.
    pub bytes: Option<u64>,
    /// The size of a line.
    pub line_bytes: Option<usize>,
    /// The associativity.
    pub ways: Option<usize>,
    /// The online CPUs that use each.
    pub shared_by: Option<usize>,
    /// How many there are.
    pub count: Option<usize>,
}

/// A NUMA node.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct NumaNode {
    /// The OS's number for it.
    pub id: u32,
    /// None, for a node that is only memory.
    pub cpus: Vec<u32>,
    /// Its memory.
    pub memory_bytes: Option<u64>,
}

impl Context {
    /// Tests a condition as a variant's needs would be: `"cpu.avx2 && cpu.threads > 1"`.
    pub fn holds(&self, condition: &str) -> Result<bool> {
        let (mut strings, mut holds) = (Strings::default(), false);
        let condition = strings.add(condition)?;
        // SAFETY: the context is open, and `strings` outlives the call.
        self.finish(unsafe { sys::hwpick_holds(self.raw(), condition, &mut holds) })?;
        Ok(holds)
    }

    /// The fact of that name, such as `"cpu.l2_bytes"`, or `None` if it could not be found out. A
    /// name that no fact has is an error.
    pub fn fact(&self, name: &str) -> Result<Option<Fact>> {
        let (mut strings, mut number, mut words) = (Strings::default(), 0, ptr::null());
        let name = strings.add(name)?;
        // SAFETY: the context is open, and the text lasts as long as it does.
        let words = unsafe {
            self.finish(sys::hwpick_fact_get(
                self.raw(),
                name,
                &mut number,
                &mut words,
            ))?;
            optional_text(words)
        };
        let number = (number >= 0).then_some(Fact::Number(number));
        Ok(words.map(Fact::Text).or(number))
    }

    /// The name of every fact.
    pub fn fact_names(&self) -> Vec<String> {
        // SAFETY: the context is open, and it gives a string or null for any index.
        unsafe {
            let name_at = |index| optional_text(sys::hwpick_fact_name_at(self.raw(), index));
            (0..).map_while(name_at).collect()
        }
    }

    /// Gathers every fact about the CPU.
    pub fn cpu(&self) -> Result<Cpu> {
        let mut raw = ptr::null();
        // SAFETY: the context is open, and the result lasts as long as it does.
        unsafe {
            self.finish(sys::hwpick_cpu_describe(self.raw(), &mut raw))?;
            Ok(Cpu::from_c(&*raw))
        }
    }

    /// What benchmark baselines are filed under: the key of the GPU in use if a driver has named
    /// it, or else the CPU's.
    pub fn machine_key(&self) -> Result<String> {
        let mut key = ptr::null();
        // SAFETY: the context is open, and the key lasts as long as it does.
        unsafe {
            self.finish(sys::hwpick_machine_key(self.raw(), &mut key))?;
            Ok(text(key))
        }
    }

    /// The machine's raw facts, for [`machine_text`](crate::ContextBuilder::machine_text) to replay.
    pub fn capture(&self) -> Result<String> {
        let mut raw = ptr::null();
        // SAFETY: the context is open. The capture is copied, then released.
        unsafe {
            self.finish(sys::hwpick_capture_create(self.raw(), &mut raw))?;
            let capture = text(raw);
            sys::hwpick_capture_destroy(raw);
            Ok(capture)
        }
    }

    /// The kind of core that this thread is on now.
    pub fn core_order(&self) -> CoreOrder {
        // SAFETY: the context is open.
        CoreOrder::from_c(unsafe { sys::hwpick_core_lookup(self.raw()) })
    }

    /// Takes every core to be of that kind, or with `None` finds out, and routes afresh.
    pub fn set_core_order(&self, order: Option<CoreOrder>) -> Result<()> {
        let order = order.map_or(sys::HWPICK_CORE_AUTO, |order| order as u32);
        // SAFETY: the context is open.
        self.finish(unsafe { sys::hwpick_core_set(self.raw(), order) })
    }
}

impl Cpu {
    /// # Safety
    /// The library made `raw`.
    unsafe fn from_c(raw: &sys::hwpick_cpu) -> Self {
        // SAFETY: its strings and lists are valid as long as it is.
        unsafe {
            let kinds = list(raw.kinds, raw.kind_count).map(|kind| CoreKind {
                uarch: optional_text(kind.uarch),
                cpus: array(kind.cpus, kind.cpu_count).into(),
                cores: known(kind.cores),
                in_order: (kind.in_order >= 0).then_some(kind.in_order > 0),
                efficiency: kind.efficiency,
            });
            let nodes = list(raw.numa_nodes, raw.numa_node_count).map(|node| NumaNode {
                id: node.id,
                cpus: array(node.cpus, node.cpu_count).into(),
                memory_bytes: known(node.memory_bytes),
            });
            Self {
                arch: optional_text(raw.arch),
                vendor: optional_text(raw.vendor),
                model: optional_text(raw.model),
                uarch: optional_text(raw.uarch),
                id: text(raw.id),
                key: text(raw.key),
                logical: known(raw.logical),
                cores: known(raw.cores),
                packages: known(raw.packages),
                threads: known(raw.threads).unwrap_or(1),
                fast_cores: known(raw.fast_cores).unwrap_or(1),
                features: texts(raw.features, raw.feature_count),
                kinds: kinds.collect(),
                caches: list(raw.caches, raw.cache_count)
                    .map(Cache::from_c)
                    .collect(),
                numa_nodes: nodes.collect(),
                memory_bytes: known(raw.memory_bytes),
                memory_limit_bytes: known(raw.memory_limit_bytes),
            }
        }
    }
}

impl Cache {
    fn from_c(raw: &sys::hwpick_cache) -> Self {
        Self {
            level: known(raw.level),
            cache_type: CacheType::from_c(raw.r#type),
            bytes: known(raw.bytes),
            line_bytes: known(raw.line_bytes),
            ways: known(raw.ways),
            shared_by: known(raw.shared_by),
            count: known(raw.count),
        }
    }
}
