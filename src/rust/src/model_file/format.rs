//! The JSON that `?write.models` documents. It is generic over field names, so a new field needs
//! no code here.

use std::io::{self, Write};

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::ser::Formatter;

const FORMAT: &str = "FIT models";
const VERSION: u32 = 3;

/// The keys that every version of the format has.
#[derive(Serialize, Deserialize)]
struct Header {
    format: String,
    version: u32,
}

#[derive(Serialize, Deserialize)]
pub struct ModelDocument {
    pub layout: String,
    pub types: IndexMap<String, StorageType>,
    #[serde(default)]
    pub shared: Record,
    pub models: Vec<Record>,
}

pub type Record = IndexMap<String, Value>;

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum StorageType {
    Character,
    Integer,
    Double,
}

#[derive(Serialize, Deserialize)]
#[serde(untagged, expecting = "a field is no number, text, vector or matrix")]
pub enum Value {
    Vector(Vec<Scalar>),
    Scalar(Scalar),
    Named(IndexMap<String, Scalar>),
    Shaped {
        #[serde(flatten)]
        attributes: Attributes,
        values: Vec<Scalar>,
    },
}

/// JSON has no non-finite numbers, so they are the strings `Inf`, `-Inf` and `NaN`.
#[derive(Serialize, Deserialize)]
#[serde(untagged)]
pub enum Scalar {
    Number(f64),
    Text(String),
    Missing,
    #[serde(skip_deserializing)]
    Integer(i32),
}

pub type NullableStrings = Vec<Option<String>>;

/// R's attributes of the same names.
#[derive(Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Attributes {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub names: Option<NullableStrings>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub dim: Option<Vec<i32>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub dimnames: Option<Vec<Option<NullableStrings>>>,
}

impl Value {
    /// The simplest lossless representation.
    pub fn new(mut values: Vec<Scalar>, attributes: &Attributes, is_scalar: bool) -> Self {
        match attributes {
            Attributes { names: None, dim: None, .. } if is_scalar && values.len() == 1 => {
                Self::Scalar(values.remove(0))
            }
            Attributes { names: None, dim: None, .. } => Self::Vector(values),
            Attributes { names: Some(names), dim: None, .. } if are_unique_names(names) => {
                Self::Named(names.iter().flatten().cloned().zip(values).collect())
            }
            _ => Self::Shaped { attributes: attributes.clone(), values },
        }
    }

    pub fn into_parts(self) -> (Vec<Scalar>, Attributes) {
        match self {
            Self::Vector(values) => (values, Attributes::default()),
            Self::Scalar(value) => (vec![value], Attributes::default()),
            Self::Named(pairs) => {
                let (names, values) =
                    pairs.into_iter().map(|(key, scalar)| (Some(key), scalar)).unzip();
                (values, Attributes { names: Some(names), ..Attributes::default() })
            }
            Self::Shaped { attributes, values } => (values, attributes),
        }
    }
}

fn are_unique_names(names: &NullableStrings) -> bool {
    names.iter().flatten().collect::<std::collections::HashSet<_>>().len() == names.len()
}

impl ModelDocument {
    pub fn to_json(&self) -> Vec<u8> {
        #[derive(Serialize)]
        struct VersionedDocument<'a> {
            #[serde(flatten)]
            header: Header,
            #[serde(flatten)]
            document: &'a ModelDocument,
        }
        let mut json = Vec::new();
        VersionedDocument {
            header: Header { format: FORMAT.into(), version: VERSION },
            document: self,
        }
        .serialize(&mut serde_json::Serializer::with_formatter(
            &mut json,
            ModelPerLineFormatter::default(),
        ))
        .expect("writing to a Vec cannot fail, and all keys are strings");
        json.push(b'\n');
        json
    }

    /// The error completes the sentence "Cannot read the file: ".
    pub fn from_json(json: &[u8]) -> Result<Self, String> {
        let json = json.strip_prefix("\u{feff}".as_bytes()).unwrap_or(json);
        let header: Header =
            serde_json::from_slice(json).map_err(|error| match error.is_eof() {
                true => "it is cut short".into(),
                false => format!("it is damaged, or is no file of FIT models ({error})"),
            })?;
        match header {
            Header { format, .. } if format != FORMAT => Err("it is no file of FIT models".into()),
            Header { version, .. } if version > VERSION => Err(format!(
                "it has version {version} of the format, and this FIT reads up to version \
                 {VERSION}. Update FIT"
            )),
            _ => serde_json::from_slice(json).map_err(|error| format!("it is damaged ({error})")),
        }
    }
}

/// Compact JSON with one line for each model, so that line numbers in errors identify the model.
#[derive(Default)]
struct ModelPerLineFormatter {
    depth: usize,
}

impl Formatter for ModelPerLineFormatter {
    fn begin_object<W: ?Sized + Write>(&mut self, writer: &mut W) -> io::Result<()> {
        self.depth += 1;
        writer.write_all(if self.depth == 2 { b"\n{" } else { b"{" })
    }

    fn end_object<W: ?Sized + Write>(&mut self, writer: &mut W) -> io::Result<()> {
        self.depth -= 1;
        writer.write_all(b"}")
    }
}
