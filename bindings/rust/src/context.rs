//! The context, its log and its profile.

use crate::convert::{self, with_flag, Strings};
use crate::error::check;
use crate::{sys, LogLevel, Result};
use std::borrow::Cow;
use std::os::raw::c_void;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::{fmt, mem, ptr};

type Logger = Box<dyn Fn(LogLevel, &str) + Send + Sync>;

/// The library logs with the context locked, where a logger that used the context would deadlock.
/// So messages wait here until the call has returned.
struct Log {
    logger: Logger,
    waiting: Mutex<Vec<(u32, String)>>,
}

impl Log {
    fn waiting(&self) -> MutexGuard<'_, Vec<(u32, String)>> {
        self.waiting.lock().unwrap_or_else(PoisonError::into_inner)
    }

    unsafe extern "C" fn keep(log: *mut c_void, level: u32, message: sys::Text) {
        // SAFETY: `log` is the `Log` that outlives the C context, and `message` is a C string.
        let (log, message) = unsafe { (&*log.cast::<Self>(), convert::text(message)) };
        log.waiting().push((level, message));
    }

    fn deliver(&self) {
        let messages = mem::take(&mut *self.waiting());
        for (level, message) in messages {
            (self.logger)(LogLevel::from_c(level), &message);
        }
    }
}

struct Handle {
    raw: *mut sys::hwpick_context,
    log: Option<Arc<Log>>,
}

// SAFETY: every C function may be called from any thread, and the logger is `Send`.
unsafe impl Send for Handle {}
// SAFETY: the C context has its own lock, and the logger is `Sync`.
unsafe impl Sync for Handle {}

impl Drop for Handle {
    fn drop(&mut self) {
        // SAFETY: each operation holds a `Context`, so nothing uses it any more.
        unsafe { sys::hwpick_close(self.raw) }
    }
}

/// One view of the machine, the environment and the stored measurements.
///
/// Clones share it, and it closes once they and its operations are gone. Closing saves nothing.
#[derive(Clone)]
pub struct Context(Arc<Handle>);

impl Context {
    /// Opens a context for `app`, with its default profile. See [`ContextBuilder::open`].
    pub fn new(app: impl Into<String>) -> Result<Self> {
        Self::builder().app(app).open()
    }

    /// Starts a context with settings.
    pub fn builder() -> ContextBuilder {
        ContextBuilder::default()
    }

    /// The file that this context reads and saves to, which need not exist.
    pub fn profile_path(&self) -> Option<PathBuf> {
        // SAFETY: the string lasts as long as the context.
        unsafe { convert::optional_path(sys::hwpick_profile_path(self.raw())) }
    }

    /// Adds this machine's measurements from a file, the newer of two winning, and routes afresh.
    /// If the file is missing or damaged, it fails and changes nothing.
    pub fn load_profile(&self, path: impl AsRef<Path>) -> Result<()> {
        let mut strings = Strings::default();
        let path = strings.path(path.as_ref())?;
        // SAFETY: the context is open, and `strings` outlives the call.
        self.finish(unsafe { sys::hwpick_profile_load(self.raw(), path) })
    }

    /// As [`load_profile`](Self::load_profile), from a profile's text.
    pub fn load_profile_text(&self, text: &str) -> Result<()> {
        let (text, bytes) = text_and_length(text);
        // SAFETY: the context is open, and the text outlives the call.
        self.finish(unsafe { sys::hwpick_profile_load_text(self.raw(), text, bytes) })
    }

    /// Merges what this context has measured into [its file](Self::profile_path), atomically.
    pub fn save_profile(&self) -> Result<()> {
        // SAFETY: the context is open, and null names its own file.
        self.finish(unsafe { sys::hwpick_profile_save(self.raw(), ptr::null()) })
    }

    /// As [`save_profile`](Self::save_profile), into another file.
    pub fn save_profile_to(&self, path: impl AsRef<Path>) -> Result<()> {
        let mut strings = Strings::default();
        let path = strings.path(path.as_ref())?;
        // SAFETY: the context is open, and `strings` outlives the call.
        self.finish(unsafe { sys::hwpick_profile_save(self.raw(), path) })
    }

    /// The `hwpick_context *`, for the rest of the C interface. It must not be closed.
    pub fn as_ptr(&self) -> *mut c_void {
        self.raw().cast()
    }

    pub(crate) fn raw(&self) -> *mut sys::hwpick_context {
        self.0.raw
    }

    /// Ends a call into the library: takes its error, then lets the logger run.
    pub(crate) fn finish(&self, status: sys::Status) -> Result<()> {
        let result = check(status);
        self.deliver_log();
        result
    }

    pub(crate) fn deliver_log(&self) {
        if let Some(log) = &self.0.log {
            log.deliver();
        }
    }
}

impl fmt::Debug for Context {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Context")
            .field("profile_path", &self.profile_path())
            .finish_non_exhaustive()
    }
}

/// A length of 0 tells C to read up to a NUL, so an empty text needs one.
fn text_and_length(text: &str) -> (sys::Text, usize) {
    let start = if text.is_empty() { "\0" } else { text };
    (start.as_ptr().cast(), text.len())
}

/// Joins the profiles `inputs`, whatever their order, into `output`, which keeps what it holds.
pub fn merge_profiles<P: AsRef<Path>>(
    output: impl AsRef<Path>,
    inputs: impl IntoIterator<Item = P>,
) -> Result<()> {
    let mut strings = Strings::default();
    let output = strings.path(output.as_ref())?;
    let inputs = inputs.into_iter().map(|path| strings.path(path.as_ref()));
    let inputs = inputs.collect::<Result<Vec<_>>>()?;
    // SAFETY: `strings` and `inputs` outlive the call.
    check(unsafe { sys::hwpick_profile_merge(output, inputs.as_ptr(), inputs.len()) })
}

/// The settings of a [`Context`].
///
/// ```
/// let context = hwpick::Context::builder()
///     .app("myapp")
///     .disable("avx512f,cuda")
///     .logger(|level, message| eprintln!("hwpick: {level:?}: {message}"))
///     .open()?;
/// assert!(!context.holds("cpu.avx512f")?);
/// # Ok::<(), hwpick::Error>(())
/// ```
#[derive(Default)]
#[must_use]
pub struct ContextBuilder {
    app: Option<String>,
    flags: u64,
    profile_text: Option<Cow<'static, str>>,
    profile_path: Option<PathBuf>,
    disable: Option<String>,
    logger: Option<Logger>,
    log_level: Option<LogLevel>,
    lock_path: Option<PathBuf>,
    machine_path: Option<PathBuf>,
    machine_text: Option<String>,
    catalog_path: Option<PathBuf>,
}

impl ContextBuilder {
    /// Keeps this program's operations apart from others', and names its default profile.
    /// Letters, digits and `_-.+`.
    pub fn app(mut self, name: impl Into<String>) -> Self {
        self.app = Some(name.into());
        self
    }

    /// A profile shipped inside the program, as by `include_str!`. A calibration on this machine
    /// outranks it.
    pub fn profile_text(mut self, text: impl Into<Cow<'static, str>>) -> Self {
        let text = text.into();
        let is_static = matches!(text, Cow::Borrowed(_));
        self.profile_text = Some(text);
        self.flag(sys::HWPICK_OPEN_KEEP_PROFILE_TEXT, is_static)
    }

    /// The file to read and to save to, in place of `HWPICK_PROFILE` or the app's default.
    pub fn profile_path(mut self, path: impl Into<PathBuf>) -> Self {
        self.profile_path = Some(path.into());
        self
    }

    /// Whether to read a profile file that the program has not named. On by default.
    pub fn default_profile(self, on: bool) -> Self {
        self.flag(sys::HWPICK_OPEN_NO_DEFAULT_PROFILE, !on)
    }

    /// Where a profile has no timings from this CPU model, routes by those of the nearest.
    pub fn nearest_machine(self, on: bool) -> Self {
        self.flag(sys::HWPICK_OPEN_NEAREST_MACHINE, on)
    }

    /// For a tool that measures code other than its own: what it stores serves any build.
    pub fn any_build(self, on: bool) -> Self {
        self.flag(sys::HWPICK_OPEN_ANY_BUILD, on)
    }

    /// Whether to read environment variables: overrides, switches, the default profile's place.
    /// On by default.
    pub fn environment(self, on: bool) -> Self {
        self.flag(sys::HWPICK_OPEN_NO_ENVIRONMENT, !on)
    }

    /// Features and GPU APIs to treat as absent, with all that depend on them: `"avx512f,cuda"`.
    pub fn disable(mut self, names: impl Into<String>) -> Self {
        self.disable = Some(names.into());
        self
    }

    /// Asks Linux to let the process use AMX, which enlarges its signal frames for good.
    pub fn request_amx(self, on: bool) -> Self {
        self.flag(sys::HWPICK_OPEN_REQUEST_AMX, on)
    }

    /// Lets a software device, such as llvmpipe, count as a usable GPU. For tests.
    pub fn software_gpu(self, on: bool) -> Self {
        self.flag(sys::HWPICK_OPEN_SOFTWARE_GPU, on)
    }

    /// Gets the library's messages, which are otherwise dropped. It runs just before the call that
    /// caused them returns, with nothing locked, so it may use hwpick and may panic.
    pub fn logger(mut self, logger: impl Fn(LogLevel, &str) + Send + Sync + 'static) -> Self {
        self.logger = Some(Box::new(logger));
        self
    }

    /// The least urgent level that reaches the logger: by default, warnings. `HWPICK_LOG` wins.
    pub fn log_level(mut self, level: LogLevel) -> Self {
        self.log_level = Some(level);
        self
    }

    /// Calibrations that name the same file take turns. By default, all on a machine do.
    pub fn lock_path(mut self, path: impl Into<PathBuf>) -> Self {
        self.lock_path = Some(path.into());
        self
    }

    /// Replays another machine, from a [capture](Context::capture) or a folder with a copied `sys/`
    /// and `proc/`. A variant's needs must then hold on both machines, and nothing is calibrated.
    pub fn machine_path(mut self, path: impl Into<PathBuf>) -> Self {
        self.machine_path = Some(path.into());
        self
    }

    /// As [`machine_path`](Self::machine_path), from a capture's text.
    pub fn machine_text(mut self, capture: impl Into<String>) -> Self {
        self.machine_text = Some(capture.into());
        self
    }

    /// Makes a replayed machine route exactly as it would itself.
    ///
    /// # Safety
    /// Facts and picks may then name instructions that this CPU lacks. No code that relies on them
    /// may run with this context.
    pub unsafe fn dry_run(self) -> Self {
        self.flag(sys::HWPICK_OPEN_DRY_RUN, true)
    }

    /// A file that extends the GPU catalogue.
    pub fn catalog_path(mut self, path: impl Into<PathBuf>) -> Self {
        self.catalog_path = Some(path.into());
        self
    }

    /// Reads the environment and this machine's part of the profile. Measures nothing and writes
    /// nothing. A missing or damaged profile is no failure: the rules answer instead.
    pub fn open(self) -> Result<Context> {
        let waiting = Mutex::default();
        let log = self.logger.map(|logger| Arc::new(Log { logger, waiting }));
        let shipped = self.profile_text.as_deref().map(text_and_length);
        let (profile_text, profile_bytes) = shipped.unwrap_or((ptr::null(), 0));
        let mut strings = Strings::default();
        let params = sys::hwpick_params {
            struct_size: mem::size_of::<sys::hwpick_params>(),
            app: strings.optional(&self.app)?,
            flags: self.flags,
            profile_text,
            profile_bytes,
            profile_path: strings.optional_path(&self.profile_path)?,
            disable: strings.optional(&self.disable)?,
            log: log.as_ref().map(|_| Log::keep as _),
            log_user: log.as_ref().map_or(ptr::null(), Arc::as_ptr) as *mut c_void,
            now_ns: None,
            sleep_ns: None,
            clock_user: ptr::null_mut(),
            lock_path: strings.optional_path(&self.lock_path)?,
            log_level: self.log_level.unwrap_or(LogLevel::Warning) as u64,
            machine_path: strings.optional_path(&self.machine_path)?,
            machine_text: strings.optional(&self.machine_text)?,
            catalog_path: strings.optional_path(&self.catalog_path)?,
        };
        let mut raw = ptr::null_mut();
        // SAFETY: the strings outlive the call, and the handle keeps `log` until it has closed.
        let status = unsafe { sys::hwpick_open(&mut raw, &params) };
        // After a failure it is null, which may be closed.
        let context = Context(Arc::new(Handle { raw, log }));
        context.finish(status)?;
        Ok(context)
    }

    fn flag(mut self, flag: u64, on: bool) -> Self {
        self.flags = with_flag(self.flags, flag, on);
        self
    }
}

impl fmt::Debug for ContextBuilder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ContextBuilder")
            .field("app", &self.app)
            .field("profile_path", &self.profile_path)
            .finish_non_exhaustive()
    }
}
