//! Typed access to the named lists that R passes.
//!
//! A missing element, or one of the wrong type, is a bug in the package's R code, and panics.

use std::marker::PhantomData;

use extendr_api::prelude::*;

/// A reader of a named list that is alive for `'a`. Numeric vectors are borrowed, not copied.
pub struct ListReader<'a> {
    list: List,
    /// The outermost list, which keeps every nested vector from the garbage collector.
    root: PhantomData<&'a List>,
}

/// A string that names none of the choices of its list element.
#[derive(Debug)]
pub struct UnknownChoice {
    element: &'static str,
    value: String,
}

impl std::fmt::Display for UnknownChoice {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "`{}` has the unknown value {:?}", self.element, self.value)
    }
}

impl std::error::Error for UnknownChoice {}

impl<'a> ListReader<'a> {
    pub fn new(list: &'a List) -> Self {
        Self { list: list.clone(), root: PhantomData }
    }

    pub fn get(&self, name: &str) -> Robj {
        let element = self.list.iter().find(|(key, _)| *key == name);
        element.unwrap_or_else(|| panic!("the list has no element `{name}`")).1
    }

    pub fn get_list(&self, name: &str) -> Self {
        Self::read_list(&self.get(name), name)
    }

    /// `None` if the element is NULL.
    pub fn get_optional_list(&self, name: &str) -> Option<Self> {
        (!self.get(name).is_null()).then(|| self.get_list(name))
    }

    pub fn get_lists(&self, name: &str) -> Vec<Self> {
        self.get_list(name).list.values().map(|value| Self::read_list(&value, name)).collect()
    }

    /// Empty if the element is NULL.
    pub fn get_f64_slice(&self, name: &str) -> &'a [f64] {
        Self::read_f64_slice(&self.get(name), name)
    }

    /// An output buffer, which saves the copy of a large result.
    ///
    /// # Safety
    /// Nothing else, in R or in Rust, may access the vector for `'a`.
    pub unsafe fn get_f64_slice_mut(&self, name: &str) -> &'a mut [f64] {
        let mut element = self.get(name);
        let values = require_type(element.as_real_slice_mut(), name, "a double vector");
        // SAFETY: the root list protects the vector for `'a`, and the caller has the only access.
        unsafe { std::slice::from_raw_parts_mut(values.as_mut_ptr(), values.len()) }
    }

    pub fn get_f64_slices(&self, name: &str) -> Vec<&'a [f64]> {
        self.get_list(name).list.values().map(|value| Self::read_f64_slice(&value, name)).collect()
    }

    /// The columns of a matrix with `N` rows.
    pub fn get_columns<const N: usize>(&self, name: &str) -> &'a [[f64; N]] {
        self.get_f64_slice(name).as_chunks().0
    }

    pub fn get_i32_vec(&self, name: &str) -> Vec<i32> {
        require_type(self.get(name).as_integer_vector(), name, "an integer vector")
    }

    pub fn get_f64(&self, name: &str) -> f64 {
        require_type(f64::try_from(self.get(name)).ok(), name, "a number")
    }

    pub fn get_usize(&self, name: &str) -> usize {
        self.get_f64(name) as usize
    }

    pub fn get_bool(&self, name: &str) -> bool {
        require_type(self.get(name).as_bool(), name, "TRUE or FALSE")
    }

    /// The result of `parse` on a string element. `parse` returns `None` for an unknown value.
    pub fn get_choice<T>(
        &self,
        name: &'static str,
        parse: impl FnOnce(&str) -> Option<T>,
    ) -> std::result::Result<T, UnknownChoice> {
        let value = require_type(String::try_from(self.get(name)).ok(), name, "a string");
        parse(&value).ok_or(UnknownChoice { element: name, value })
    }

    /// `element` must be nested in the root list.
    fn read_list(element: &Robj, name: &str) -> Self {
        Self { list: require_type(element.as_list(), name, "a list"), root: PhantomData }
    }

    /// `element` must be nested in the root list.
    fn read_f64_slice(element: &Robj, name: &str) -> &'a [f64] {
        if element.is_null() {
            return &[];
        }
        let values = require_type(element.as_real_slice(), name, "a double vector");
        // SAFETY: the root list is protected for `'a` and refers to this vector. R never moves a
        // vector, and copies one that a list refers to before it modifies it.
        unsafe { std::slice::from_raw_parts(values.as_ptr(), values.len()) }
    }
}

fn require_type<T>(value: Option<T>, name: &str, expected: &str) -> T {
    value.unwrap_or_else(|| panic!("the element `{name}` is not {expected}"))
}
