//! The binding between R and the engine. It converts values, and has no statistical logic.
//!
//! R validates all user input before it calls. A long computation is a job on other threads, which
//! R polls. The modules are declared in layer order: each uses only those above it in this file.

#![allow(non_snake_case, reason = "the library is named after the R package")]

mod r_list;

mod job;

mod convert;

mod model_file;

mod api;

use extendr_api::prelude::*;

extendr_module! {
    mod FIT;
    use api;
}
