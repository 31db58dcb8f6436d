//! The table of shapes: the smooth curves and the offsets that need no weather.
//!
//! A shape is the tensor product of two bases. It has too many columns for least squares, so it is
//! fitted as a random effect. Its coefficients follow those of the terms, in table order. Stored
//! models depend on the bases and their order, but not on the priors.

use std::borrow::Cow;
use std::f64::consts::{FRAC_PI_2, TAU};
use std::ops::Range;
use std::sync::OnceLock;

use super::sample::Sample;
use super::term::Term;
use crate::numeric::vector::compute_residuals;
use crate::time::{COS_SIN_TABLE, DAYS_PER_YEAR, MINUTES_PER_DAY};

/// With more genotype indicators, each genotype has too few samples for curves of its own.
pub const MAX_CURVED_GENOTYPES: usize = 7;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ShapeBasis {
    /// One column of ones.
    Constant,
    /// The cosine and sine of each harmonic of the day from `first` to `last`.
    Daily { first: usize, last: usize },
    /// `cos(k pi (1 + tanh(d / 2)) / 2)` of the standardised age `d`, for `k` from 1 to this.
    Age(usize),
    /// The cosine and sine of this many harmonics of the year. They are 0 for a sample without a
    /// date, which a last column indicates. A discount moves a sample part of the way there.
    Annual(usize),
    /// The genotype indicators.
    Genotype,
    /// An indicator for each site.
    Site,
    /// The columns of [`Sample::covariates`].
    Covariate,
}

#[derive(Clone, Copy, Debug)]
pub struct ShapeSpec {
    /// Each basis, with the power of the frequency by which its prior standard deviation falls.
    /// Among the shape's columns the index of the first basis varies fastest.
    pub bases: [(ShapeBasis, f64); 2],
    /// The terms that a model with this shape must have too (marginality).
    pub required_terms: &'static [Term],
}

/// Declares [`Shape`], with the bases and the required terms of each variant.
macro_rules! define_shapes {
    ($($(#[$doc:meta])* $shape:ident = $first:expr, $second:expr, [$($term:ident),*];)+) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Shape { $($(#[$doc])* $shape),+ }

        impl Shape {
            /// In the order of a model's coefficients.
            pub const ALL: &[Self] = &[$(Self::$shape),+];

            pub(crate) const fn spec(self) -> ShapeSpec {
                use ShapeBasis::*;
                match self {
                    $(Self::$shape => ShapeSpec {
                        bases: [$first, $second],
                        required_terms: &[$(Term::$term),*],
                    }),+
                }
            }
        }
    };
}

define_shapes! {
    /// Any daily rhythm, to a resolution of one hour.
    Clock = (Daily { first: 2, last: 12 }, 1.5), (Constant, 0.0), [Clock];
    Age = (Age(16), 2.0), (Constant, 0.0), [Age];
    AgeClock = (Daily { first: 1, last: 4 }, 1.5), (Age(4), 1.5), [Clock];
    GenotypeClock = (Daily { first: 1, last: 3 }, 1.5), (Genotype, 0.0), [Clock, Genotype];
    GenotypeAge = (Age(4), 1.5), (Genotype, 0.0), [Age, Genotype];
    Season = (Constant, 0.0), (Annual(8), 2.0), [];
    /// Dawn and dusk move with the season. They are sharp, so the prior falls slowly.
    SeasonClock = (Daily { first: 1, last: 4 }, 0.75), (Annual(2), 1.0), [Clock];
    Site = (Site, 0.0), (Constant, 0.0), [];
    Covariate = (Covariate, 0.0), (Constant, 0.0), [];
}

impl ShapeBasis {
    /// The frequency of each column, from 1, for samples with the attributes of `sample`.
    pub fn list_frequencies(self, sample: &Sample) -> Vec<usize> {
        match self {
            Self::Constant => vec![1],
            Self::Daily { first, last } => (first..=last).flat_map(|order| [order; 2]).collect(),
            Self::Age(count) => (1..=count).collect(),
            Self::Annual(count) => (1..=count).flat_map(|order| [order; 2]).chain([1]).collect(),
            Self::Genotype if sample.genotype_indicators.len() > MAX_CURVED_GENOTYPES => Vec::new(),
            Self::Genotype => vec![1; sample.genotype_indicators.len()],
            Self::Site => vec![1; sample.site_indicators.len()],
            Self::Covariate => vec![1; sample.covariates.len()],
        }
    }

    /// Whether `samples` differ in the time of day or the age, if the basis is a function of that.
    pub fn varies(self, samples: &[Sample]) -> bool {
        let get_minute = |sample: &Sample| sample.time_point.minute_of_day;
        match self {
            Self::Daily { .. } => samples.iter().any(|s| get_minute(s) != get_minute(&samples[0])),
            Self::Age(_) => samples.iter().any(|sample| sample.age != samples[0].age),
            _ => true,
        }
    }

    pub fn depends_on_age(self) -> bool {
        matches!(self, Self::Age(_))
    }

    /// The columns, for one or more `samples` with standardised `ages`.
    pub fn evaluate(self, samples: &[Sample], ages: &[f64]) -> Vec<Vec<f64>> {
        let frequencies = self.list_frequencies(&samples[0]);
        if self.depends_on_age() {
            return evaluate_age_cosines(ages, frequencies.len());
        }
        let evaluate = |sample: &Sample, index: usize| match self {
            Self::Constant | Self::Age(_) => 1.0,
            Self::Daily { .. } => {
                let minute = sample.time_point.minute_of_day * frequencies[index];
                COS_SIN_TABLE[minute % MINUTES_PER_DAY][index % 2]
            }
            Self::Annual(count) if index == 2 * count => {
                sample.date.map_or(1.0, |_| sample.season_discount)
            }
            Self::Annual(_) => sample.date.map_or(0.0, |date| {
                let angle = TAU * frequencies[index] as f64 * (date / DAYS_PER_YEAR).fract();
                let value = if index.is_multiple_of(2) { angle.cos() } else { angle.sin() };
                (1.0 - sample.season_discount) * value
            }),
            Self::Genotype => sample.genotype_indicators[index],
            Self::Site => sample.site_indicators[index],
            Self::Covariate => sample.covariates[index],
        };
        let evaluate_column = |index| samples.iter().map(|s| evaluate(s, index)).collect();
        (0..frequencies.len()).map(evaluate_column).collect()
    }
}

/// By the recurrence of the Chebyshev polynomials.
fn evaluate_age_cosines(ages: &[f64], count: usize) -> Vec<Vec<f64>> {
    let first = ages.iter().map(|age| (FRAC_PI_2 * (1.0 + (age / 2.0).tanh())).cos());
    let mut columns = vec![vec![1.0; ages.len()], first.collect()];
    for k in 1..count {
        let terms = columns[1].iter().zip(&columns[k]).zip(&columns[k - 1]);
        columns.push(terms.map(|((first, last), before)| 2.0 * first * last - before).collect());
    }
    columns.split_off(1)
}

/// The range of each shape's coefficients, counted from the first shape's, for samples with the
/// attributes of `sample`.
pub fn list_shape_ranges(sample: &Sample) -> Vec<(Shape, Range<usize>)> {
    let extend = |end: &mut usize, &shape: &Shape| {
        let [first, second] = shape.spec().bases.map(|(basis, _)| basis.list_frequencies(sample));
        let start = std::mem::replace(end, *end + first.len() * second.len());
        Some((shape, start..*end))
    };
    Shape::ALL.iter().scan(0, extend).collect()
}

/// The part of the shapes' columns that is the same for every model.
pub struct ShapeDesign<'a> {
    samples: &'a [Sample],
    shapes: Vec<(Shape, Range<usize>)>,
    /// For each shape, the columns of each basis that does not depend on the age.
    bases: Vec<[OnceLock<Vec<Vec<f64>>>; 2]>,
}

impl<'a> ShapeDesign<'a> {
    pub fn new(samples: &'a [Sample]) -> Self {
        let shapes = samples.first().map_or_else(Vec::new, list_shape_ranges);
        Self { samples, bases: shapes.iter().map(|_| Default::default()).collect(), shapes }
    }

    pub fn coefficient_count(&self) -> usize {
        self.shapes.last().map_or(0, |(_, range)| range.end)
    }

    /// Adds to `totals` the shapes of `coefficients`, which may be empty, at standardised `ages`.
    pub fn add_shapes(&self, coefficients: &[f64], ages: &[f64], totals: &mut [f64]) {
        for ((shape, range), cache) in self.shapes.iter().zip(&self.bases) {
            let coefficients = coefficients.get(range.clone()).unwrap_or_default();
            if coefficients.iter().all(|&coefficient| coefficient == 0.0) {
                continue;
            }
            let [first, second] = [0, 1].map(|index| {
                let (basis, _) = shape.spec().bases[index];
                let evaluate = || basis.evaluate(self.samples, ages);
                match basis.depends_on_age() {
                    true => Cow::Owned(evaluate()),
                    false => Cow::Borrowed(cache[index].get_or_init(evaluate)),
                }
            });
            let first: Vec<_> = first.iter().map(Vec::as_slice).collect();
            for (coefficients, multipliers) in coefficients.chunks(first.len()).zip(&*second) {
                let negated = compute_residuals(&vec![0.0; ages.len()], &first, coefficients);
                for ((total, value), multiplier) in totals.iter_mut().zip(negated).zip(multipliers)
                {
                    *total -= value * multiplier;
                }
            }
        }
    }
}

#[cfg(test)]
mod tests;
