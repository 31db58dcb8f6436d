//! Bulk access to the slots of S4 models.

use extendr_api::prelude::*;
use extendr_ffi::{Rf_getAttrib, SET_VECTOR_ELT, VECTOR_ELT};

/// For each of `names`, a list of that attribute of each of `objects`, or NULL.
#[extendr]
fn get_slots(objects: List, names: Vec<String>) -> List {
    let field = |name| (Symbol::from_string(name), List::new(objects.len()));
    let fields: Vec<_> = names.iter().map(field).collect();
    for i in 0..objects.len() as isize {
        for (name, values) in &fields {
            // SAFETY: this is R's thread, both lists are protected, and `i` lies within them.
            unsafe {
                let value = Rf_getAttrib(VECTOR_ELT(objects.get(), i), name.get());
                SET_VECTOR_ELT(values.get(), i, value);
            }
        }
    }
    List::from_values(fields.into_iter().map(|(_, values)| values))
}

extendr_module! {
    mod slots;
    fn get_slots;
}
