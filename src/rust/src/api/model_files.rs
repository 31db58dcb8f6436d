//! The serialisation of models.

use extendr_api::prelude::*;

use crate::model_file::columns::{document_to_columns, read_document, replace_nul};
use crate::model_file::format::ModelDocument;

/// The bytes of a file of `count` models.
#[extendr]
fn models_to_json(columns: List, count: i32, layout: &str) -> Raw {
    Raw::from_bytes(&read_document(&columns, count as usize, layout).to_json())
}

/// A list of the `columns`, the models' `count` and their `layout`, or of the `failure`.
#[extendr]
fn models_from_json(json: &[u8]) -> List {
    let columns = ModelDocument::from_json(json).and_then(document_to_columns);
    columns.unwrap_or_else(|message| list!(failure = replace_nul(&message)))
}

extendr_module! {
    mod model_files;
    fn models_to_json;
    fn models_from_json;
}
