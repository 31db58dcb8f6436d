//! The table of design terms, from which every column and coefficient index is derived.
//!
//! There are two orders. *Design columns* follow the table, with the weather terms last, which the
//! regression relies on. A *model's coefficients* are in the released order: the nine released
//! coefficients, then those of further genotypes, then those of appended terms.

use std::f64::consts::SQRT_2;

use super::sample::Sample;
use crate::time::{COS_SIN_TABLE, MINUTES_PER_DAY};

/// The functions of a sample that a term's columns consist of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Basis {
    /// One column of ones.
    Constant,
    /// One column for each genotype but the first.
    Genotype,
    /// The cosine and sine of this harmonic of the day, scaled to a mean square of 1.
    Harmonic(usize),
    /// One column: the weather response `r`.
    Response,
}

/// The two columns of [`Basis::Harmonic`].
pub fn evaluate_harmonic(order: usize, minute_of_day: usize) -> [f64; 2] {
    COS_SIN_TABLE[minute_of_day * order % MINUTES_PER_DAY].map(|value| SQRT_2 * value)
}

/// Where a term's coefficients are in a model.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Placement {
    /// Among the first nine, in table order. The set of these terms is fixed by the file format.
    Released,
    /// After the released terms and the further genotypes, in table order. A model may omit them.
    Appended,
}

#[derive(Clone, Copy, Debug)]
pub struct TermSpec {
    pub basis: Basis,
    /// Whether the basis is multiplied by the standardised age `d`.
    pub interacts_with_age: bool,
    pub placement: Placement,
    /// Whether term selection may drop the term.
    pub is_droppable: bool,
    /// A term that selection must keep whenever it keeps this one (marginality).
    pub required_main_effect: Option<Term>,
    /// The term's weight in the group lasso penalty. `None` is the root of its column count.
    pub lasso_weight: Option<f64>,
}

impl TermSpec {
    const DEFAULT: Self = Self {
        basis: Basis::Constant,
        interacts_with_age: false,
        placement: Placement::Appended,
        is_droppable: true,
        required_main_effect: None,
        lasso_weight: None,
    };
}

/// Declares [`Term`], with the fields in which each variant differs from [`TermSpec::DEFAULT`].
macro_rules! define_terms {
    ($($(#[$doc:meta])* $term:ident { $($field:ident: $value:expr),+ $(,)? })+) => {
        /// A group of design columns that enters or leaves a model together.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Term { $($(#[$doc])* $term),+ }

        impl Term {
            /// In the order of the design columns.
            pub const ALL: &[Self] = &[$(Self::$term),+];

            pub(crate) const fn spec(self) -> TermSpec {
                use {Basis::*, Placement::*};
                match self { $(Self::$term => TermSpec { $($field: $value,)+ ..TermSpec::DEFAULT }),+ }
            }
        }
    };
}

/// The penalty weight of the weather terms in equation 14: a coefficient and six parameters.
const WEATHER_LASSO_WEIGHT: f64 = 7.0;

define_terms! {
    Intercept { basis: Constant, placement: Released, is_droppable: false }
    Age { basis: Constant, interacts_with_age: true, placement: Released }
    Genotype { basis: Genotype, placement: Released }
    Clock { basis: Harmonic(1), placement: Released }
    AgeClock { basis: Harmonic(1), interacts_with_age: true, placement: Released }
    /// It is not droppable, because its own significance test decides on it.
    Weather {
        basis: Response,
        placement: Released,
        is_droppable: false,
        lasso_weight: Some(WEATHER_LASSO_WEIGHT),
    }
    /// `r` is not centred, so `d r` without `d` would tie the age effect to where `r` is 0.
    AgeWeather {
        basis: Response,
        interacts_with_age: true,
        placement: Released,
        required_main_effect: Some(Term::Age),
        lasso_weight: Some(WEATHER_LASSO_WEIGHT),
    }
}

impl Term {
    pub fn is_weather(self) -> bool {
        self.spec().basis == Basis::Response
    }
}

/// The index of the intercept, both among the design columns and among a model's coefficients.
pub const INTERCEPT_INDEX: usize = 0;

/// One design column.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Column {
    pub term: Term,
    /// The index among the term's columns.
    pub component: usize,
    /// The index among a model's coefficients.
    pub coefficient_index: usize,
}

impl Column {
    /// The column's basis function at each sample, without the age. `None` for a weather term,
    /// whose basis is the response.
    pub fn evaluate_basis(self, samples: &[Sample]) -> Option<Vec<f64>> {
        let evaluate = |sample: &Sample| match self.term.spec().basis {
            Basis::Constant => Some(1.0),
            Basis::Genotype => Some(sample.genotype_indicators[self.component]),
            Basis::Harmonic(order) => {
                Some(evaluate_harmonic(order, sample.time_point.minute_of_day)[self.component])
            }
            Basis::Response => None,
        };
        samples.iter().map(evaluate).collect()
    }

    /// The column's values, from those of its basis function and the standardised `ages`.
    pub fn apply_age(self, basis_values: &[f64], ages: &[f64]) -> Vec<f64> {
        if self.term.spec().interacts_with_age {
            basis_values.iter().zip(ages).map(|(value, age)| value * age).collect()
        } else {
            basis_values.to_vec()
        }
    }
}

/// The design columns for a given number of genotypes.
#[derive(Clone, Debug)]
pub struct TermLayout {
    columns: Vec<Column>,
    coefficient_count: usize,
}

impl TermLayout {
    pub fn new(genotype_indicator_count: usize) -> Self {
        // The released coefficients reserve one index for the genotype, even if there is none.
        let count_components = |term: Term| match term.spec().basis {
            Basis::Constant | Basis::Response => 1,
            Basis::Genotype => genotype_indicator_count.max(1),
            Basis::Harmonic(_) => 2,
        };
        let list_columns = |&term: &Term| {
            let to_column = move |component| Column { term, component, coefficient_index: 0 };
            (0..count_components(term)).map(to_column)
        };
        let is_genotype = |column: &Column| column.term.spec().basis == Basis::Genotype;
        let mut columns: Vec<_> = Term::ALL.iter().flat_map(list_columns).collect();
        let mut in_model_order: Vec<_> = columns.iter_mut().collect();
        in_model_order.sort_by_key(|column| match column.term.spec().placement {
            Placement::Released => u8::from(is_genotype(column) && column.component > 0),
            Placement::Appended => 2,
        });
        for (index, column) in in_model_order.into_iter().enumerate() {
            column.coefficient_index = index;
        }
        let coefficient_count = columns.len();
        columns.retain(|column| genotype_indicator_count > 0 || !is_genotype(column));
        Self { columns, coefficient_count }
    }

    pub(crate) fn from_samples(samples: &[Sample]) -> Self {
        Self::new(samples.first().map_or(0, |sample| sample.genotype_indicators.len()))
    }

    /// The number of a model's coefficients before those of its shapes.
    pub fn coefficient_count(&self) -> usize {
        self.coefficient_count
    }

    pub fn columns(&self) -> &[Column] {
        &self.columns
    }

    /// Reorders coefficients by design column into a model's order. Omitted columns get 0.
    pub fn to_model_order(&self, design_coefficients: &[f64]) -> Vec<f64> {
        let mut coefficients = vec![0.0; self.coefficient_count];
        for (column, &coefficient) in self.columns.iter().zip(design_coefficients) {
            coefficients[column.coefficient_index] = coefficient;
        }
        coefficients
    }
}

#[cfg(test)]
mod tests;
