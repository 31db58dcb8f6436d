//! The alternatives of the test of weather, and their partial correlations with a gene.
//!
//! An *alternative* is a candidate, or a candidate without a gate times a modifier. Its score is one
//! product, but its information takes one for each row of the fit. So alternatives that differ only
//! in the stimulus form a *class*, in which the informations are taken as proportional to those of a
//! typical gene. The leader of each class has its exact correlation, which bounds those of the
//! others. The largest of these are then made exact too.

use std::ops::Range;

use super::candidates::Candidates;
use crate::model::response::ResponseParams;
use crate::numeric::block_matrix::BlockMatrix;
use crate::numeric::order_statistics::argmax;
use crate::numeric::simd::F32_LANES;
use crate::numeric::vector::{dot, multiply_elements};
use crate::regression::design::{Design, WeatherColumns};
use crate::regression::mixed::data::MixedData;
use crate::regression::mixed::products::{
    ModifierProjections, compute_partial_correlations, compute_scores, compute_scores_and_scales,
};
use crate::regression::mixed::reml::MixedFit;
use crate::regression::mixed::robust::Residuals;
use crate::regression::modifier::Modifier;
use crate::settings::define_settings;

define_settings! {
    struct AlternativeSettings {
        /// The prior probability that a response shows only in its product with a modifier.
        modified_probability: f64 = 0.06,
        /// Beside the leaders, the largest of this many is exact. Those have nearly all of a large
        /// Bayes factor.
        alternatives_per_exact_one: usize = 16,
    }
}

pub struct Alternatives {
    pub candidates: Candidates,
    /// The prior probability of each: the candidates, and then those without a gate times each
    /// modifier in turn.
    pub weights: Vec<f64>,
    /// The indices of the candidates without a gate.
    ungated_indices: Vec<usize>,
    ungated_values: BlockMatrix<f32>,
    /// The classes among all candidates, and among those without a gate.
    classes: [Vec<Range<usize>>; 2],
    /// Each modifier with its values.
    modifiers: Vec<(Modifier, Vec<f64>)>,
    /// The reciprocal root of each one's information in a typical gene, for each of
    /// [`Self::list_sets`]. Empty if there is no typical gene.
    typical_scales: Vec<Vec<f64>>,
}

/// The alternatives that have the same modifier, or none.
struct AlternativeSet<'a> {
    values: &'a BlockMatrix<f32>,
    classes: &'a [Range<usize>],
    modifier: Option<ModifierProjections>,
}

impl AlternativeSet<'_> {
    fn approximate_correlations(&self, fit: &MixedFit, typical_scales: &[f64]) -> Vec<f64> {
        let modifier = self.modifier.as_ref();
        let compute_exactly = |indices: &[usize]| {
            compute_partial_correlations(&self.values.select_rows(indices), fit, modifier)
        };
        let mut values =
            multiply_elements(&compute_scores(self.values, fit, modifier), typical_scales);
        let find_leader = |class: &Range<usize>| {
            class.start + argmax(values[class.clone()].iter().map(|value| value.abs()))
        };
        let leaders: Vec<_> = self.classes.iter().map(find_leader).collect();
        for ((class, exact), &leader) in
            self.classes.iter().zip(compute_exactly(&leaders)).zip(&leaders)
        {
            let ratio = exact.abs() / values[leader].abs().max(f64::MIN_POSITIVE);
            values[class.clone()].iter_mut().for_each(|value| *value *= ratio);
        }

        let mut others: Vec<_> = self
            .classes
            .iter()
            .zip(leaders)
            .flat_map(|(class, leader)| class.clone().filter(move |&i| i != leader))
            .collect();
        let count =
            (values.len() / SETTINGS.alternatives_per_exact_one).next_multiple_of(F32_LANES);
        if count < others.len() {
            others.select_nth_unstable_by(count, |&a, &b| {
                values[b].abs().total_cmp(&values[a].abs())
            });
            others.truncate(count);
            others.sort_unstable();
        }
        others
            .iter()
            .zip(compute_exactly(&others))
            .for_each(|(&index, exact)| values[index] = exact);
        values
    }
}

impl Alternatives {
    /// `typical` is the data and the null fit of a typical gene.
    pub fn new(
        design: &Design,
        candidates: Candidates,
        typical: Option<(&MixedData, &MixedFit)>,
    ) -> Self {
        let mut weights = candidates.list_weights();
        let get_response = |index: usize| candidates.members[index].response;
        let all_indices: Vec<_> = (0..weights.len()).collect();
        let mut ungated_indices = all_indices.clone();
        ungated_indices.retain(|&index| get_response(index).gate.is_open());
        let mut modifiers = Modifier::list_varying(design);
        modifiers.retain(|_| !ungated_indices.is_empty());
        if !modifiers.is_empty() {
            let ungated: Vec<_> = ungated_indices.iter().map(|&index| weights[index]).collect();
            let probability = SETTINGS.modified_probability;
            let scale = probability / (modifiers.len() as f64 * ungated.iter().sum::<f64>());
            weights.iter_mut().for_each(|weight| *weight *= 1.0 - probability);
            weights.extend(ungated.repeat(modifiers.len()).iter().map(|weight| weight * scale));
        }
        let list_classes = |indices: &Vec<usize>| {
            let classes = indices.chunk_by(|&a, &b| {
                let [a, b] = [a, b].map(get_response);
                ResponseParams { stimulus: b.stimulus, ..a } == b
            });
            let extend = |end: &mut usize, class: &[usize]| {
                Some(std::mem::replace(end, *end + class.len())..*end)
            };
            classes.scan(0, extend).collect()
        };
        let mut alternatives = Self {
            weights,
            ungated_values: candidates.values.select_rows(&ungated_indices),
            classes: [&all_indices, &ungated_indices].map(list_classes),
            ungated_indices,
            modifiers: modifiers.into_iter().map(|m| (m, m.evaluate(design))).collect(),
            candidates,
            typical_scales: Vec::new(),
        };
        if let Some((data, fit)) = typical {
            let compute_scales = |set: AlternativeSet| {
                let products = compute_scores_and_scales(set.values, fit, set.modifier.as_ref());
                products.map(|[_, scale]| scale).collect()
            };
            let scales = alternatives.list_sets(data, fit).map(compute_scales).collect();
            alternatives.typical_scales = scales;
        }
        alternatives
    }

    fn list_sets(
        &self,
        data: &MixedData,
        fit: &MixedFit,
    ) -> impl Iterator<Item = AlternativeSet<'_>> {
        let [classes, ungated_classes] = &self.classes;
        let modified = self.modifiers.iter().map(move |(_, values)| AlternativeSet {
            values: &self.ungated_values,
            classes: ungated_classes,
            modifier: Some(ModifierProjections::new(data, fit, values)),
        });
        let plain = AlternativeSet { values: &self.candidates.values, classes, modifier: None };
        std::iter::once(plain).chain(modified)
    }

    /// The partial correlation of each. `fit` is of `data`, which has no weather column. With an
    /// adjustment, which may explain only some of a class, all are exact.
    pub fn compute_correlations(&self, data: &MixedData, fit: &MixedFit) -> Vec<f64> {
        let compute_set = |(index, set): (usize, AlternativeSet)| match self
            .typical_scales
            .get(index)
            .filter(|_| data.adjustment_rows.is_empty())
        {
            Some(scales) => set.approximate_correlations(fit, scales),
            None => compute_partial_correlations(set.values, fit, set.modifier.as_ref()),
        };
        self.list_sets(data, fit).enumerate().flat_map(compute_set).collect()
    }

    /// The same in a `fit` that differs from the typical one only in its outcome.
    pub fn compute_typical_correlations(&self, data: &MixedData, fit: &MixedFit) -> Vec<f64> {
        let mut scores = compute_scores(&self.candidates.values, fit, None);
        // A score is also the product of its column with the weighted errors.
        let errors = multiply_elements(&Residuals::new(data, fit).errors, &data.weights);
        let scale = fit.factorisation.rss().sqrt();
        for (_, values) in &self.modifiers {
            let sum_products = |range: &Range<usize>| {
                (dot(&errors[range.clone()], &values[range.clone()]) / scale) as f32
            };
            let sums: Vec<_> = data.design.time_point_ranges.iter().map(sum_products).collect();
            scores.extend(self.ungated_values.multiply_vector(&sums).into_iter().map(f64::from));
        }
        multiply_elements(&scores, &self.typical_scales.concat())
    }

    /// The index of the candidate of the alternative at `index`, and its modifier.
    fn decode(&self, index: usize) -> (usize, Option<&(Modifier, Vec<f64>)>) {
        let Some(offset) = index.checked_sub(self.candidates.members.len()) else {
            return (index, None);
        };
        let count = self.ungated_indices.len();
        (self.ungated_indices[offset % count], Some(&self.modifiers[offset / count]))
    }

    pub fn get_response(&self, index: usize) -> &ResponseParams {
        &self.candidates.members[self.decode(index).0].response
    }

    pub fn get_modifier(&self, index: usize) -> Option<Modifier> {
        self.decode(index).1.map(|&(modifier, _)| modifier)
    }

    /// The alternative at `index`, at each sample.
    pub fn build_column(&self, data: &MixedData, index: usize) -> WeatherColumns {
        let (candidate, modifier) = self.decode(index);
        let values = data.design.expand_time_points(self.candidates.values.row(candidate));
        let product = modifier.map(|(_, factors)| multiply_elements(&values, factors));
        WeatherColumns::new(vec![product.unwrap_or(values)])
    }
}

#[cfg(test)]
mod tests;
