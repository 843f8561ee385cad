//! The C enums. A test compares each with its header, in both directions.

use crate::convert::text;
use crate::sys;
use std::fmt;

/// `[...]` lists the C values that have no Rust counterpart.
macro_rules! c_enums {
    ($(
        $(#[$about:meta])* $name:ident = $c_type:ident [$($skipped:ident)*] {
            $($(#[$doc:meta])* $variant:ident = $value:literal $c_name:ident,)*
        }
    )*) => {
        $(
            $(#[$about])*
            #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
            #[non_exhaustive]
            pub enum $name {
                $($(#[$doc])* $variant = $value,)*
            }

            #[allow(dead_code)]
            impl $name {
                pub(crate) fn known(value: u32) -> Option<Self> {
                    match value {
                        $($value => Some(Self::$variant),)*
                        _ => None,
                    }
                }

                pub(crate) fn from_c(value: u32) -> Self {
                    Self::known(value).expect("the crate knows every value of its own C library")
                }
            }
        )*

        #[cfg(test)]
        pub(crate) const ENUMS: &[sys::check::Enum] = &[$(sys::check::Enum {
            name: stringify!($c_type),
            values: &[$((stringify!($c_name), $value)),*],
            skipped: &[$(stringify!($skipped)),*],
        }),*];
    };
}

c_enums! {
    /// The sorts of [`Error`](crate::Error).
    ErrorKind = hwpick_status [HWPICK_OK] {
        /// A bad argument, name or expression.
        Invalid = 1 HWPICK_ERR_INVALID,
        /// An allocation failed in the C library.
        NoMemory = 2 HWPICK_ERR_NO_MEMORY,
        /// The system refused to read or write a file.
        Io = 3 HWPICK_ERR_IO,
        /// No such file or value.
        NotFound = 4 HWPICK_ERR_NOT_FOUND,
        /// A file or text does not follow its format.
        Damaged = 5 HWPICK_ERR_DAMAGED,
        /// A file comes from a newer hwpick.
        TooNew = 6 HWPICK_ERR_TOO_NEW,
        /// This machine cannot do what was asked.
        Unavailable = 7 HWPICK_ERR_UNAVAILABLE,
        /// Another calibration or process held a lock for too long.
        Busy = 8 HWPICK_ERR_BUSY,
        /// A callback asked to stop.
        Cancelled = 9 HWPICK_ERR_CANCELLED,
        /// The workload or the reference variant failed.
        Workload = 10 HWPICK_ERR_WORKLOAD,
    }

    /// How urgent a message is, the most urgent first.
    LogLevel = hwpick_log_level [HWPICK_LOG_DEFAULT HWPICK_LOG_OFF] {
        /// Something was ignored: a bad override, a damaged profile.
        Warning = 2 HWPICK_LOG_WARNING,
        /// Decisions: routes, stale measurements, calibrations.
        Info = 3 HWPICK_LOG_INFO,
        /// Details of the measuring.
        Debug = 4 HWPICK_LOG_DEBUG,
    }

    /// What decided a route, the strongest first.
    Source = hwpick_source [] {
        /// [`Operation::force`](crate::Operation::force).
        Forced = 0 HWPICK_SOURCE_FORCED,
        /// `HWPICK_DISPATCH`, or the program's own variable.
        Override = 1 HWPICK_SOURCE_OVERRIDE,
        /// A [`Switch`](crate::Switch).
        Switch = 2 HWPICK_SOURCE_SWITCH,
        /// Measurements.
        Measured = 3 HWPICK_SOURCE_MEASURED,
        /// The operation's hint.
        Hint = 4 HWPICK_SOURCE_HINT,
        /// A variant's `when`.
        Rule = 5 HWPICK_SOURCE_RULE,
        /// Nothing else did.
        Default = 6 HWPICK_SOURCE_DEFAULT,
    }

    /// Why a call is, or is not, sent to a variant that needs a GPU.
    OffloadReason = hwpick_offload_reason [HWPICK_OFFLOAD_NONE] {
        /// It goes to the GPU.
        Selected = 1 HWPICK_OFFLOAD_SELECTED,
        /// By the program or its user, or after a wrong result.
        Disabled = 2 HWPICK_OFFLOAD_DISABLED,
        /// There is none that a variant can use.
        NoGpu = 3 HWPICK_OFFLOAD_NO_GPU,
        /// There is only a software renderer.
        Software = 4 HWPICK_OFFLOAD_SOFTWARE,
        /// The call is too small.
        UnderThreshold = 5 HWPICK_OFFLOAD_UNDER_THRESHOLD,
    }

    /// When a context's operations learn from their live calls.
    Learning = hwpick_learning [] {
        /// As a call ends, a small step at a time. This is the default.
        InEnd = 0 HWPICK_LEARN_IN_END,
        /// In [`Context::learn`](crate::Context::learn). A call's end only notes its time.
        OnRequest = 1 HWPICK_LEARN_ON_REQUEST,
        /// Never: nothing is timed or tried, and the routes stay as they are.
        Frozen = 2 HWPICK_LEARN_FROZEN,
    }

    /// What a calibration is doing.
    Stage = hwpick_stage [] {
        /// Waiting for another calibration on this machine to end.
        Waiting = 0 HWPICK_STAGE_WAITING,
        /// Comparing results at short and odd sizes.
        Checking = 1 HWPICK_STAGE_CHECKING,
        /// A first, coarse pass over the range.
        Sweeping = 2 HWPICK_STAGE_SWEEPING,
        /// Closing in on crossovers, and repeating doubtful timings.
        Refining = 3 HWPICK_STAGE_REFINING,
    }

    /// How a core runs instructions.
    CoreOrder = hwpick_core_order [HWPICK_CORE_AUTO] {
        /// As big cores do.
        OutOfOrder = 1 HWPICK_CORE_OUT_OF_ORDER,
        /// As a Cortex-A55 does.
        InOrder = 2 HWPICK_CORE_IN_ORDER,
    }

    /// What a cache holds.
    CacheType = hwpick_cache_type [] {
        /// Data and instructions.
        Unified = 0 HWPICK_CACHE_UNIFIED,
        /// Data alone.
        Data = 1 HWPICK_CACHE_DATA,
        /// Instructions alone.
        Instruction = 2 HWPICK_CACHE_INSTRUCTION,
    }

    /// The maker of a GPU's silicon.
    #[allow(missing_docs)]
    Vendor = hwpick_vendor [HWPICK_VENDOR_UNKNOWN] {
        /// Software, or a virtual adapter that hides its hardware.
        None = 1 HWPICK_VENDOR_NONE,
        /// Recognised, but none of those below.
        Other = 2 HWPICK_VENDOR_OTHER,
        Nvidia = 3 HWPICK_VENDOR_NVIDIA,
        Amd = 4 HWPICK_VENDOR_AMD,
        Intel = 5 HWPICK_VENDOR_INTEL,
        Apple = 6 HWPICK_VENDOR_APPLE,
        Arm = 7 HWPICK_VENDOR_ARM,
        Qualcomm = 8 HWPICK_VENDOR_QUALCOMM,
        Imagination = 9 HWPICK_VENDOR_IMAGINATION,
        Broadcom = 10 HWPICK_VENDOR_BROADCOM,
        Iluvatar = 11 HWPICK_VENDOR_ILUVATAR,
        MooreThreads = 12 HWPICK_VENDOR_MOORETHREADS,
    }

    /// What sort of device a GPU is.
    GpuKind = hwpick_gpu_kind [HWPICK_GPU_KIND_UNKNOWN] {
        /// A card, or a slice of one.
        Discrete = 1 HWPICK_GPU_KIND_DISCRETE,
        /// Part of the processor.
        Integrated = 2 HWPICK_GPU_KIND_INTEGRATED,
        /// A hypervisor's adapter, whatever is behind it.
        Virtual = 3 HWPICK_GPU_KIND_VIRTUAL,
        /// It runs on the CPU. Never offload to it.
        Software = 4 HWPICK_GPU_KIND_SOFTWARE,
    }

    /// A GPU of a greater tier is worth using for smaller inputs. An unknown device is low.
    #[allow(missing_docs)]
    Tier = hwpick_tier [] {
        Low = 0 HWPICK_TIER_LOW,
        Mid = 1 HWPICK_TIER_MID,
        High = 2 HWPICK_TIER_HIGH,
    }

    /// A way to reach a GPU.
    #[allow(missing_docs)]
    Api = hwpick_api [] {
        /// It only describes devices, and so makes none usable.
        Nvml = 0 HWPICK_API_NVML,
        Cuda = 1 HWPICK_API_CUDA,
        Hip = 2 HWPICK_API_HIP,
        LevelZero = 3 HWPICK_API_LEVEL_ZERO,
        OpenCl = 4 HWPICK_API_OPENCL,
        Vulkan = 5 HWPICK_API_VULKAN,
        Metal = 6 HWPICK_API_METAL,
        /// Direct3D's adapters.
        Dxgi = 7 HWPICK_API_DXGI,
    }

    /// What became of asking a driver. After the last three, the next ask tries again.
    DriverStatus = hwpick_driver_status [] {
        /// It has not been asked.
        NotAsked = 0 HWPICK_DRIVER_NOT_ASKED,
        /// It lists devices.
        Ok = 1 HWPICK_DRIVER_OK,
        /// It lists none.
        NoDevices = 2 HWPICK_DRIVER_NO_DEVICES,
        /// It gave an error.
        Failed = 3 HWPICK_DRIVER_FAILED,
        /// Its library was not found.
        NotInstalled = 4 HWPICK_DRIVER_NOT_INSTALLED,
        /// By `HWPICK_DISABLE` or [`ContextBuilder::disable`](crate::ContextBuilder::disable).
        Disabled = 5 HWPICK_DRIVER_DISABLED,
        /// It crashed, and counts as absent.
        Crashed = 6 HWPICK_DRIVER_CRASHED,
        /// It did not answer in time.
        TimedOut = 7 HWPICK_DRIVER_TIMED_OUT,
        /// The [helper](crate::helper_main) could not be run.
        NoHelper = 8 HWPICK_DRIVER_NO_HELPER,
    }
}

/// These display the words that the `hwpick` command uses.
macro_rules! display_by {
    ($($name:ident: $function:ident,)*) => {$(
        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                // SAFETY: it takes any value of the enum, and gives a static string.
                f.pad(&unsafe { text(sys::$function(*self as u32)) })
            }
        }
    )*};
}

display_by! {
    Api: hwpick_api_name,
    CoreOrder: hwpick_core_order_name,
    DriverStatus: hwpick_driver_status_name,
    ErrorKind: hwpick_status_name,
    GpuKind: hwpick_gpu_kind_name,
    OffloadReason: hwpick_offload_reason_name,
    Source: hwpick_source_name,
    Vendor: hwpick_vendor_name,
}
