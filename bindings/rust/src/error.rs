//! Failures.

use crate::convert::text;
use crate::{sys, ErrorKind};
use std::fmt;

/// The result of a call that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a call failed. It displays the cause, with the file, line or column where there is one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    kind: ErrorKind,
    message: String,
}

impl Error {
    /// What sort of failure it is.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// The cause, as displayed.
    pub fn message(&self) -> &str {
        &self.message
    }

    pub(crate) fn invalid(message: String) -> Self {
        let kind = ErrorKind::Invalid;
        Self { kind, message }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.message)
    }
}

impl std::error::Error for Error {}

/// Must come before the thread's next call into the library, which replaces the message.
pub(crate) fn check(status: sys::Status) -> Result<()> {
    if status == sys::HWPICK_OK {
        return Ok(());
    }
    Err(Error {
        kind: ErrorKind::from_c(status),
        // SAFETY: it is a string of this thread's, and is copied at once.
        message: unsafe { text(sys::hwpick_last_error()) },
    })
}
