//! Strings, lists, numbers and times, on their way to and from C.

use crate::{sys, Error, Result};
use std::ffi::{CStr, CString};
use std::os::raw::c_char;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime, UNIX_EPOCH};
use std::{ptr, slice};

/// Keeps C strings alive for a call. Their addresses hold until it is dropped.
#[derive(Default)]
pub(crate) struct Strings(Vec<Vec<u8>>);

impl Strings {
    pub fn add(&mut self, text: impl AsRef<[u8]>) -> Result<*const c_char> {
        let string = CString::new(text.as_ref()).map_err(|_| {
            let shown = String::from_utf8_lossy(text.as_ref());
            let shown: String = shown.chars().take(100).collect();
            Error::invalid(format!("{shown:?} holds a NUL"))
        })?;
        let bytes = string.into_bytes_with_nul();
        let address = bytes.as_ptr().cast();
        self.0.push(bytes);
        Ok(address)
    }

    pub fn optional(&mut self, text: &Option<String>) -> Result<*const c_char> {
        text.as_ref().map_or(Ok(ptr::null()), |text| self.add(text))
    }

    #[cfg(unix)]
    pub fn path(&mut self, path: &Path) -> Result<*const c_char> {
        self.add(std::os::unix::ffi::OsStrExt::as_bytes(path.as_os_str()))
    }

    #[cfg(not(unix))]
    pub fn path(&mut self, path: &Path) -> Result<*const c_char> {
        let refuse = || Error::invalid(format!("{path:?} is not Unicode"));
        self.add(path.to_str().ok_or_else(refuse)?)
    }

    pub fn optional_path(&mut self, path: &Option<PathBuf>) -> Result<*const c_char> {
        path.as_ref()
            .map_or(Ok(ptr::null()), |path| self.path(path))
    }
}

/// # Safety
/// `string` is null, or a C string that lasts for `'a`.
unsafe fn c_str<'a>(string: *const c_char) -> Option<&'a CStr> {
    // SAFETY: it is only read if it is not null.
    unsafe { (!string.is_null()).then(|| CStr::from_ptr(string)) }
}

/// # Safety
/// `string` is null or a C string.
pub(crate) unsafe fn optional_text(string: *const c_char) -> Option<String> {
    // SAFETY: the caller's promise is the same, and the string is copied at once.
    let string = unsafe { c_str(string) }?;
    Some(string.to_string_lossy().into())
}

/// # Safety
/// `string` is null or a C string.
pub(crate) unsafe fn text(string: *const c_char) -> String {
    // SAFETY: the caller's promise is the same.
    unsafe { optional_text(string) }.unwrap_or_default()
}

/// # Safety
/// `string` is null or a C string.
pub(crate) unsafe fn optional_path(string: *const c_char) -> Option<PathBuf> {
    // SAFETY: the caller's promise is the same, and the string is copied at once.
    let string = unsafe { c_str(string) }?;
    #[cfg(unix)]
    let path: &std::ffi::OsStr = std::os::unix::ffi::OsStrExt::from_bytes(string.to_bytes());
    #[cfg(not(unix))]
    let path = string.to_string_lossy().into_owned();
    Some(path.into())
}

/// # Safety
/// Unless `count` is 0, `first` points to that many values, which do not change for `'a`.
pub(crate) unsafe fn array<'a, T>(first: *const T, count: usize) -> &'a [T] {
    match count {
        0 => &[],
        // SAFETY: the caller's promise.
        _ => unsafe { slice::from_raw_parts(first, count) },
    }
}

/// # Safety
/// As [`array`], and the same holds for what each pointer leads to.
pub(crate) unsafe fn list<'a, T: 'a>(
    first: *const *const T,
    count: usize,
) -> impl Iterator<Item = &'a T> {
    // SAFETY: the caller's promise.
    unsafe { array(first, count).iter().map(|&item| &*item) }
}

/// # Safety
/// As [`array`], and each item is a C string.
pub(crate) unsafe fn texts(first: *const *const c_char, count: usize) -> Vec<String> {
    // SAFETY: the caller's promise.
    unsafe { array(first, count).iter().map(|&item| text(item)).collect() }
}

/// `HWPICK_UNKNOWN` is negative.
pub(crate) fn known<T: TryFrom<i64>>(figure: i64) -> Option<T> {
    T::try_from(figure).ok()
}

pub(crate) fn size(size: u64) -> usize {
    size.try_into().unwrap_or(usize::MAX)
}

/// All of a calibration's sizes, since it has at most three dimensions.
#[inline]
pub(crate) fn trial_sizes(dims: &sys::Dims) -> [usize; 3] {
    [dims[0], dims[1], dims[2]].map(size)
}

/// Those left out are 0, and extra ones are ignored.
pub(crate) fn padded(sizes: impl Iterator<Item = u64>) -> sys::Dims {
    let mut dims = sys::Dims::default();
    for (dim, size) in dims.iter_mut().zip(sizes) {
        *dim = size;
    }
    dims
}

pub(crate) fn variant(index: u32) -> Option<usize> {
    (index != crate::sys::HWPICK_NO_VARIANT).then_some(index as usize)
}

/// A negative time is unknown.
pub(crate) fn duration(ns: f64) -> Option<Duration> {
    (ns >= 0.0).then(|| Duration::from_nanos(ns.round() as u64))
}

pub(crate) fn date(unix_us: u64) -> Option<SystemTime> {
    UNIX_EPOCH
        .checked_add(Duration::from_micros(unix_us))
        .filter(|_| unix_us > 0)
}

/// C takes 0 for the default, so no time at all becomes the least that it can be told.
pub(crate) fn nanoseconds(duration: Duration) -> u64 {
    duration.as_nanos().clamp(1, u64::MAX.into()) as u64
}

pub(crate) fn with_flag(flags: u64, flag: u64, on: bool) -> u64 {
    flags & !flag | if on { flag } else { 0 }
}
