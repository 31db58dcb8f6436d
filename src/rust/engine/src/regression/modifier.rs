//! The columns that a weather response may be multiplied by.
//!
//! A response enters a model as the products of its values with one or more modifiers. The test of
//! weather, the search, responses by genotype and the comparison of groups all use these products.

use super::design::Design;
use crate::model::shape::MAX_CURVED_GENOTYPES;

/// A function of the sample by which the size of a response varies.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Modifier {
    /// The standardised age.
    Age,
    /// The indicator of the genotype with this index. Index 0 is the reference.
    Genotype(usize),
}

impl Modifier {
    /// The modifiers that vary among the samples of `design`.
    pub fn list_varying(design: &Design) -> Vec<Self> {
        let indicator_count = design.samples[0].genotype_indicators.len();
        let genotypes = (0..=indicator_count).filter(|_| indicator_count <= MAX_CURVED_GENOTYPES);
        let varies =
            |modifier: &Self| modifier.evaluate(design).array_windows().any(|[a, b]| a != b);
        [Self::Age].into_iter().chain(genotypes.map(Self::Genotype)).filter(varies).collect()
    }

    /// The value at each sample. A genotype that is a dosage is scaled to the range from 0 to 1.
    pub fn evaluate(self, design: &Design) -> Vec<f64> {
        let Self::Genotype(index) = self else { return design.ages.clone() };
        let indicators = design.samples.iter().map(|sample| &sample.genotype_indicators);
        let values: Vec<_> = match index.checked_sub(1) {
            Some(column) => indicators.map(|row| row[column]).collect(),
            None => indicators.map(|row| -row.iter().sum::<f64>()).collect(),
        };
        let [min, max] =
            values.iter().fold([f64::MAX, f64::MIN], |[min, max], &x| [min.min(x), max.max(x)]);
        values.iter().map(|value| (value - min) / (max - min).max(f64::MIN_POSITIVE)).collect()
    }
}
