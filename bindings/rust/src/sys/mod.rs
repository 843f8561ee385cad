//! The C interface, as far as the crate uses it. The headers describe each item, and `check`
//! compares these declarations with them.

#![allow(non_camel_case_types)]

#[cfg(test)]
pub mod check;
mod structs;

use std::os::raw::{c_char, c_int};
pub use structs::*;

pub type Status = u32;
pub type Text = *const c_char;

macro_rules! c_constants {
    ($($name:ident: $type:ty = $value:expr;)*) => {
        $(pub const $name: $type = $value;)*

        #[cfg(test)]
        const CONSTANTS: &[(&str, u64)] = &[$((stringify!($name), $name as u64)),*];
    };
}

c_constants! {
    HWPICK_OK: Status = 0;
    HWPICK_MAX_DIMS: usize = 32;
    HWPICK_DIM_REAL: u32 = 2;
    HWPICK_NO_VARIANT: u32 = !0;
    HWPICK_CORE_AUTO: u32 = 0;
    HWPICK_OPEN_NO_ENVIRONMENT: u64 = 1 << 0;
    HWPICK_OPEN_NO_DEFAULT_PROFILE: u64 = 1 << 1;
    HWPICK_OPEN_DRY_RUN: u64 = 1 << 2;
    HWPICK_OPEN_REQUEST_AMX: u64 = 1 << 3;
    HWPICK_OPEN_SOFTWARE_GPU: u64 = 1 << 4;
    HWPICK_OPEN_NEAREST_MACHINE: u64 = 1 << 5;
    HWPICK_OPEN_KEEP_PROFILE_TEXT: u64 = 1 << 6;
    HWPICK_OPEN_ANY_BUILD: u64 = 1 << 7;
    HWPICK_OP_BY_CORE: u64 = 1 << 0;
    HWPICK_OP_ON_GPU: u64 = 1 << 1;
    HWPICK_CALIBRATE_RECHECK: u64 = 1 << 0;
    HWPICK_CALIBRATE_NO_CHECK: u64 = 1 << 1;
    HWPICK_EVIDENCE_SLICE: u32 = 1 << 0;
    HWPICK_ASK_IN_PROCESS: u32 = 1 << 0;
    HWPICK_PRIVATE_ROLL: u32 = 0x9e37_79b9;
    HWPICK_TUNER_NO_FINALS: u64 = 1 << 0;
}

macro_rules! c_functions {
    ($(fn $name:ident($($argument:ident: $type:ty),*) $(-> $result:ty)?;)*) => {
        extern "C" {
            $(pub fn $name($($argument: $type),*) $(-> $result)?;)*
        }

        #[cfg(test)]
        fn functions() -> Vec<(&'static str, String)> {
            use check::CType;
            vec![$((
                stringify!($name),
                <Option<unsafe extern "C" fn($($type),*) $(-> $result)?>>::in_c(),
            )),*]
        }
    };
}

type Call = *mut hwpick_call;
type Context = *mut hwpick_context;
type Op = *mut hwpick_op;
type Tuner = *mut hwpick_tuner;

c_functions! {
    fn hwpick_last_error() -> Text;
    fn hwpick_status_name(status: Status) -> Text;
    fn hwpick_source_name(source: u32) -> Text;
    fn hwpick_offload_reason_name(reason: u32) -> Text;
    fn hwpick_core_order_name(order: u32) -> Text;
    fn hwpick_vendor_name(vendor: u32) -> Text;
    fn hwpick_gpu_kind_name(kind: u32) -> Text;
    fn hwpick_api_name(api: u32) -> Text;
    fn hwpick_driver_status_name(status: u32) -> Text;

    fn hwpick_open(out: *mut Context, params: *const hwpick_params) -> Status;
    fn hwpick_close(context: Context);

    fn hwpick_profile_path(context: *const hwpick_context) -> Text;
    fn hwpick_profile_load(context: Context, path: Text) -> Status;
    fn hwpick_profile_load_text(context: Context, text: Text, bytes: usize) -> Status;
    fn hwpick_profile_save(context: Context, path: Text) -> Status;
    fn hwpick_profile_merge(path: Text, inputs: *const Text, count: usize) -> Status;

    fn hwpick_op_create(context: Context, out: *mut Op, params: *const hwpick_op_params) -> Status;
    fn hwpick_op_destroy(op: Op);
    fn hwpick_op_dim(op: *const hwpick_op, index: usize) -> *const hwpick_dim;
    fn hwpick_op_eligible(op: Op, variant: u32) -> bool;
    fn hwpick_op_force(op: Op, variant: u32) -> Status;
    fn hwpick_op_disable(op: Op, variant: u32) -> Status;
    fn hwpick_op_enable(op: Op, variant: u32) -> Status;
    fn hwpick_op_expect_calls(op: Op, calls: u64) -> Status;
    fn hwpick_op_reject(op: Op, variant: u32, reason: Text) -> Status;
    fn hwpick_op_import(op: Op, timings: *const hwpick_timing, count: usize, size: usize) -> Status;

    fn hwpick_pick_n(op: *const hwpick_op, dims: *const u64, count: usize) -> u32;
    fn hwpick_pick_among(
        op: *const hwpick_op, dims: *const u64, count: usize, allowed: *const bool
    ) -> u32;
    fn hwpick_private_pick1(op: *const hwpick_op, x: u64) -> u32;
    fn hwpick_private_pick2(op: *const hwpick_op, x: u64, y: u64) -> u32;

    fn hwpick_private_look(
        op: Op, dims: *const u64, count: usize, allowed: *const bool, call: Call, dice: *mut u32
    ) -> u32;
    fn hwpick_end(call: Call);
    fn hwpick_end_with_time(call: Call, time_ns: f64);
    fn hwpick_abandon(call: Call);
    fn hwpick_set_learning(context: Context, learning: u32) -> Status;
    fn hwpick_learn(context: Context) -> Status;
    fn hwpick_op_set_trial_share(op: Op, share: f64) -> Status;
    fn hwpick_op_live_totals(op: Op, totals: *mut hwpick_live_totals) -> Status;

    fn hwpick_calibrate(
        op: Op, workload: *const hwpick_workload, params: *const hwpick_calibrate_params
    ) -> Status;
    fn hwpick_calibrate_if_needed(op: Op, workload: *const hwpick_workload, ns: u64) -> Status;

    fn hwpick_explain_among(
        op: Op, out: *mut *const hwpick_explanation, dims: *const u64, count: usize,
        allowed: *const bool
    ) -> Status;
    fn hwpick_explanation_destroy(explanation: *const hwpick_explanation);
    fn hwpick_routes_create(op: Op, out: *mut *const hwpick_routes) -> Status;
    fn hwpick_routes_destroy(routes: *const hwpick_routes);

    fn hwpick_fact_name_at(context: Context, index: usize) -> Text;
    fn hwpick_fact_get(context: Context, name: Text, number: *mut i64, text: *mut Text) -> Status;
    fn hwpick_holds(context: Context, condition: Text, out: *mut bool) -> Status;
    fn hwpick_cpu_describe(context: Context, out: *mut *const hwpick_cpu) -> Status;
    fn hwpick_machine_key(context: Context, out: *mut Text) -> Status;
    fn hwpick_capture_create(context: Context, out: *mut Text) -> Status;
    fn hwpick_capture_destroy(capture: Text);
    fn hwpick_core_set(context: Context, order: u32) -> Status;
    fn hwpick_core_lookup(context: Context) -> u32;

    fn hwpick_identify(
        context: Context, out: *mut *const hwpick_identity, evidence: *const hwpick_evidence
    ) -> Status;
    fn hwpick_identity_destroy(identity: *const hwpick_identity);

    fn hwpick_gpu_list(context: Context, out: *mut *const hwpick_gpus) -> Status;
    fn hwpick_gpu_in_use(context: Context, out: *mut *const hwpick_gpu) -> Status;
    fn hwpick_gpu_link_of(gpu: *const hwpick_gpu, api: u32) -> *const hwpick_gpu_link;
    fn hwpick_gpu_ask_drivers(context: Context, params: *const hwpick_ask_params) -> Status;
    fn hwpick_gpu_adopt(
        context: Context, adapter: *const hwpick_evidence, apis: u32, driver: Text
    ) -> Status;
    fn hwpick_gpu_bind(context: Context, which: Text) -> Status;

    fn hwpick_tuner_create(
        context: Context, out: *mut Tuner, params: *const hwpick_tuner_params
    ) -> Status;
    fn hwpick_tuner_destroy(tuner: Tuner);
    fn hwpick_tuner_warm(tuner: Tuner, source: u32, values: *const Text, cost: f64) -> Status;
    fn hwpick_tuner_ask(tuner: Tuner, out: *mut *const hwpick_config) -> Status;
    fn hwpick_tuner_propose(
        tuner: Tuner, values: *const Text, out: *mut *const hwpick_config
    ) -> Status;
    fn hwpick_tuner_tell(tuner: Tuner, config: *const hwpick_config, cost: f64) -> Status;
    fn hwpick_tuner_end_search(tuner: Tuner);
    fn hwpick_tuner_result(tuner: Tuner, out: *mut *const hwpick_tuning) -> Status;
}

extern "C" {
    /// The helper's `main`, as build.rs renames it. No header declares it.
    pub fn hwpick_helper_main(count: c_int, words: *mut *mut c_char) -> c_int;
}
