//! The program in which GPU drivers are asked.
#![cfg_attr(not(test), no_main)]
hwpick::helper_main!();
