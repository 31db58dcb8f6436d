//! Conversion between a [`ModelDocument`] and R's columnar form, which has a list for each field:
//!
//! - `rows`: the records that have the field. 0 is the shared one, and the models count from 1.
//! - `values` and `sizes`: all their values in one vector, and how many belong to each.
//! - `shapes` and `shape`: their distinct attributes, and which of these each has, from 1.

use extendr_api::prelude::*;
use indexmap::{IndexMap, IndexSet};

use super::format::{
    Attributes, ModelDocument, NullableStrings, Record, Scalar, StorageType, Value,
};
use crate::r_list::ListReader;

/// Each of `columns` also has the flag `scalar`.
pub fn read_document(columns: &List, model_count: usize, layout: &str) -> ModelDocument {
    let mut records: Vec<_> = (0..=model_count).map(|_| Record::new()).collect();
    let mut types = IndexMap::new();
    for (name, column) in columns.iter() {
        let column = column.as_list().expect("each column is a list");
        let column = ListReader::new(&column);
        let (storage_type, scalars) = read_scalars(&column.get("values"));
        types.insert(name.to_owned(), storage_type);
        let shapes: Vec<_> = column.get_lists("shapes").iter().map(read_attributes).collect();
        let is_scalar = column.get("scalar").as_bool() == Some(true);
        let mut scalars = scalars.into_iter();
        let layouts = column.get_i32_vec("sizes").into_iter().zip(column.get_i32_vec("shape"));
        for (row, (size, shape)) in column.get_i32_vec("rows").into_iter().zip(layouts) {
            let values = scalars.by_ref().take(size as usize).collect();
            let value = Value::new(values, &shapes[shape as usize - 1], is_scalar);
            records[row as usize].insert(name.to_owned(), value);
        }
    }
    let shared = records.remove(0);
    ModelDocument { layout: layout.into(), types, shared, models: records }
}

fn read_scalars(values: &Robj) -> (StorageType, Vec<Scalar>) {
    let number = |&value: &f64| match value {
        _ if value.is_finite() => Scalar::Number(value),
        _ if value.is_na() => Scalar::Missing,
        f64::INFINITY => Scalar::Text("Inf".into()),
        f64::NEG_INFINITY => Scalar::Text("-Inf".into()),
        _ => Scalar::Text("NaN".into()),
    };
    let integer =
        |&value: &i32| if value.is_na() { Scalar::Missing } else { Scalar::Integer(value) };
    let text = |string: Option<String>| string.map_or(Scalar::Missing, Scalar::Text);
    if let Some(numbers) = values.as_real_slice() {
        (StorageType::Double, numbers.iter().map(number).collect())
    } else if let Some(integers) = values.as_integer_slice() {
        (StorageType::Integer, integers.iter().map(integer).collect())
    } else {
        (
            StorageType::Character,
            read_strings(values)
                .expect("`values` is a double, integer or character vector")
                .into_iter()
                .map(text)
                .collect(),
        )
    }
}

fn read_strings(strings: &Robj) -> Option<NullableStrings> {
    Some(strings.as_str_iter()?.map(|text| (!text.is_na()).then(|| text.to_owned())).collect())
}

fn read_attributes(attributes: &ListReader) -> Attributes {
    let dimnames = attributes.get("dimnames").as_list();
    Attributes {
        names: read_strings(&attributes.get("names")),
        dim: attributes.get("dim").as_integer_vector(),
        dimnames: dimnames.map(|axes| axes.values().map(|axis| read_strings(&axis)).collect()),
    }
}

/// The error completes the sentence "Cannot read the file: ".
pub fn document_to_columns(document: ModelDocument) -> std::result::Result<List, String> {
    let ModelDocument { layout, types, shared, models } = document;
    let count = models.len() as f64;
    let mut columns: IndexMap<_, _> =
        types.into_iter().map(|(name, storage_type)| (name, Column::new(storage_type))).collect();
    for (row, record) in [shared].into_iter().chain(models).enumerate() {
        for (name, value) in record {
            let added = columns.get_mut(&name).and_then(|column| column.push(row, value));
            added.ok_or_else(|| {
                let owner = if row == 0 { "all models".into() } else { format!("model {row}") };
                format!("the field {name:?} of {owner} does not fit the file's types")
            })?;
        }
    }
    let columns = columns.into_iter().map(|(name, column)| (replace_nul(&name), column.into_r()));
    let (names, columns): (Vec<_>, Vec<_>) = columns.unzip();
    let columns = List::from_names_and_values(names, columns).expect("each column has a name");
    Ok(list!(columns = columns, count = count, layout = replace_nul(&layout)))
}

enum Values {
    Character(NullableStrings),
    Integer(Vec<Option<i32>>),
    Double(Vec<f64>),
}

struct Column {
    rows: Vec<i32>,
    values: Values,
    sizes: Vec<i32>,
    shapes: IndexSet<Attributes>,
    shape: Vec<i32>,
}

impl Column {
    fn new(storage_type: StorageType) -> Self {
        let values = match storage_type {
            StorageType::Character => Values::Character(Vec::new()),
            StorageType::Integer => Values::Integer(Vec::new()),
            StorageType::Double => Values::Double(Vec::new()),
        };
        Self { rows: vec![], values, sizes: vec![], shapes: IndexSet::new(), shape: vec![] }
    }

    /// Returns `None` if `value` does not have the column's type.
    fn push(&mut self, row: usize, value: Value) -> Option<()> {
        let (scalars, shape) = value.into_parts();
        self.rows.push(row as i32);
        self.sizes.push(scalars.len() as i32);
        self.shape.push(self.shapes.insert_full(shape).0 as i32 + 1);
        for scalar in scalars {
            match (&mut self.values, scalar) {
                (Values::Character(strings), Scalar::Text(text)) => strings.push(Some(text)),
                (Values::Character(strings), Scalar::Missing) => strings.push(None),
                (Values::Integer(integers), Scalar::Number(x)) if f64::from(x as i32) == x => {
                    integers.push(Some(x as i32));
                }
                (Values::Integer(integers), Scalar::Missing) => integers.push(None),
                (Values::Double(numbers), Scalar::Number(number)) => numbers.push(number),
                (Values::Double(numbers), Scalar::Text(text)) => numbers.push(text.parse().ok()?),
                (Values::Double(numbers), Scalar::Missing) => numbers.push(f64::na()),
                _ => return None,
            }
        }
        Some(())
    }

    fn into_r(self) -> List {
        let values = match self.values {
            Values::Character(strings) => to_r_strings(strings),
            Values::Integer(integers) => integers.into(),
            Values::Double(numbers) => numbers.into(),
        };
        let shapes = List::from_values(self.shapes.into_iter().map(to_r_attributes));
        let Self { rows, sizes, shape, .. } = self;
        list!(rows = rows, values = values, sizes = sizes, shapes = shapes, shape = shape)
    }
}

fn to_r_attributes(shape: Attributes) -> List {
    let strings =
        |strings: Option<NullableStrings>| strings.map_or_else(|| ().into(), to_r_strings);
    let dimnames = shape.dimnames.map(|axes| List::from_values(axes.into_iter().map(strings)));
    let (dim, dimnames) = (Nullable::from(shape.dim), Nullable::from(dimnames));
    list!(dim = dim, dimnames = dimnames, names = strings(shape.names))
}

fn to_r_strings(strings: NullableStrings) -> Robj {
    let string =
        |string: Option<String>| string.map_or_else(Rstr::na, |text| replace_nul(&text).into());
    Strings::from_values(strings.into_iter().map(string)).into()
}

/// R strings cannot contain NUL, so it becomes the replacement character.
pub fn replace_nul(text: &str) -> String {
    text.replace('\0', "\u{fffd}")
}
