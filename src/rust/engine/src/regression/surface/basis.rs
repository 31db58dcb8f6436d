//! The columns of the surface: the features, and then the shapes.

use std::collections::BTreeMap;

use faer::{Col, Mat, MatRef, Side};

use crate::model::feature_spec::{FeatureSpec, Window};
use crate::model::features::{FeatureGroup, list_feature_groups};
use crate::model::limits::ClampRange;
use crate::model::sample::Sample;
use crate::model::shape::{Shape, ShapeDesign};
use crate::regression::context::RegressionContext;
use crate::regression::mixed::design::MixedDesign;
use crate::settings::define_settings;

define_settings! {
    struct BasisSettings {
        /// A proportion of a group's variance. A smaller principal component is left out.
        min_component_variance: f64 = 1e-4,
        /// For a group. Only the products of many factors' windows have more.
        max_components: usize = 64,
        /// A group whose features have less variance, in sum, is constant in the samples.
        min_group_variance: f64 = 1e-8,
        /// In days. If the plants' dates of age 0 span less, the season is the age over again.
        min_planting_span: f64 = 3.0,
        /// The typical variance of a shape, on the scale on which the first harmonic has 9. It is
        /// small, since the features have the main curves already.
        shape_variance: f64 = 0.03,
    }
}

pub struct SurfaceBasis<'a> {
    pub context: &'a RegressionContext,
    pub feature_spec: FeatureSpec,
    /// Features x samples.
    features: Mat<f64>,
    shapes: ShapeDesign<'a>,
}

/// Coefficients that have a common prior variance.
pub struct CoefficientBlock {
    /// The surface's coefficients x independent standard effects, at the block's typical variance.
    pub loadings: Mat<f64>,
    /// Whether it is practically a fixed effect: the intercept, the sites or the covariates.
    pub is_offset: bool,
}

impl<'a> SurfaceBasis<'a> {
    /// The features include each factor's moving average over each of `periods`, in minutes.
    pub fn new(context: &'a RegressionContext, periods: &[f64]) -> Self {
        let samples = &context.design.samples;
        let windows = (context.factor_standardisers.iter().enumerate())
            .flat_map(|(factor, &factor_standardiser)| {
                periods.iter().map(move |&period| Window { factor, period, factor_standardiser })
            })
            .collect();
        let (evaluator, ages) = (&context.evaluator, context.age_standardiser);
        let feature_spec = FeatureSpec::from_training_samples(windows, samples, evaluator, ages);
        let features = build_features(context, &feature_spec, |_| true);
        Self { context, feature_spec, features, shapes: ShapeDesign::new(samples) }
    }

    pub fn feature_count(&self) -> usize {
        self.features.nrows()
    }

    pub fn coefficient_count(&self) -> usize {
        self.feature_count() + self.shapes.coefficient_count()
    }

    /// A row over the samples for each column of `coefficients`.
    pub fn evaluate(&self, coefficients: MatRef<f64>) -> Mat<f64> {
        let (features, shapes) = coefficients.split_at_row(self.feature_count());
        let mut rows = features.transpose() * &self.features;
        for (mut row, coefficients) in rows.row_iter_mut().zip(shapes.col_iter()) {
            let mut values = vec![0.0; self.features.ncols()];
            let coefficients = Vec::from_iter(coefficients.iter().copied());
            self.shapes.add_shapes(&coefficients, &self.context.design.ages, &mut values);
            row += faer::RowRef::from_slice(&values);
        }
        rows
    }

    /// As [`Self::evaluate`], for the change when only `factor` leaves its mean.
    pub fn evaluate_factor_effect(&self, coefficients: MatRef<f64>, factor: usize) -> Mat<f64> {
        let changes = build_features(self.context, &self.feature_spec, |w| w.factor == factor)
            - build_features(self.context, &self.feature_spec, |_| false);
        coefficients.subrows(0, self.feature_count()).transpose() * changes
    }

    /// The intercept, the groups of features, and the estimable shapes. All but the first are
    /// centred on the samples.
    pub fn list_blocks(&self) -> Vec<CoefficientBlock> {
        let design = MixedDesign::new(&self.context.design, self.context.weather.data_step);
        let FeatureSpec { covariates, windows } = &self.feature_spec;
        // Each window has its own variance, but its interactions have that of its factor.
        let merge_windows = |group| match group {
            FeatureGroup::GatedMean(i) => FeatureGroup::GatedMean(windows[i].factor),
            FeatureGroup::AgeMean(i) => FeatureGroup::AgeMean(windows[i].factor),
            FeatureGroup::GenotypeMean(i) => FeatureGroup::GenotypeMean(windows[i].factor),
            _ => group,
        };
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        for (i, group) in list_feature_groups(covariates.len(), windows.len()).iter().enumerate() {
            groups.entry(merge_windows(*group)).or_default().push(i);
        }
        let mut blocks: Vec<_> =
            groups.values().filter_map(|indices| self.reduce_features(indices)).collect();
        let is_identifiable = |shape| match shape {
            Shape::Season | Shape::SeasonClock => {
                has_staggered_planting(&self.context.design.samples)
            }
            _ => true,
        };
        for effect in design.effects.iter().filter(|e| e.shape.is_some_and(is_identifiable)) {
            let mut loadings = Mat::zeros(self.coefficient_count(), effect.rows.len());
            for (column, row) in effect.rows.clone().enumerate() {
                let mut row_coefficients = Col::zeros(design.rows.nrows());
                row_coefficients[row] = SETTINGS.shape_variance.sqrt();
                loadings.col_as_slice_mut(column)[self.feature_count()..]
                    .copy_from_slice(&design.to_shape_coefficients(&row_coefficients));
            }
            blocks.push(CoefficientBlock { loadings, is_offset: effect.is_offset });
        }
        for CoefficientBlock { loadings, .. } in &mut blocks {
            let values = self.evaluate(loadings.as_ref());
            for (slot, row) in loadings.row_mut(0).iter_mut().zip(values.row_iter()) {
                *slot = -row.sum() / row.ncols() as f64;
            }
        }
        let intercept = Mat::identity(self.coefficient_count(), 1);
        blocks.insert(0, CoefficientBlock { loadings: intercept, is_offset: true });
        blocks
    }

    /// The leading principal components of the features at `indices`. `None` if they are constant.
    fn reduce_features(&self, indices: &[usize]) -> Option<CoefficientBlock> {
        let sample_count = self.features.ncols() as f64;
        let means: Vec<_> =
            indices.iter().map(|&i| self.features.row(i).sum() / sample_count).collect();
        let centred = Mat::from_fn(indices.len(), self.features.ncols(), |i, sample| {
            self.features[(indices[i], sample)] - means[i]
        });
        let total = centred.squared_norm_l2();
        if total < SETTINGS.min_group_variance * sample_count {
            return None;
        }
        let eigen = (&centred * centred.transpose()).self_adjoint_eigen(Side::Lower).ok()?;
        let values = eigen.S().column_vector().iter().rev().take(SETTINGS.max_components);
        let count = values.filter(|&&v| v > SETTINGS.min_component_variance * total).count();
        let mut loadings = Mat::zeros(self.coefficient_count(), count);
        for (&index, row) in indices.iter().zip(eigen.U().reverse_cols().row_iter()) {
            loadings.row_mut(index).copy_from(row.subcols(0, count));
        }
        Some(CoefficientBlock { loadings, is_offset: false })
    }
}

fn has_staggered_planting(samples: &[Sample]) -> bool {
    let plantings = samples.iter().filter_map(|sample| Some(sample.date? - sample.age));
    let range = ClampRange::from_values(plantings, 0.0);
    range.max - range.min >= SETTINGS.min_planting_span
}

/// Features x samples. Windows for which `is_active` is false are at their mean.
fn build_features(
    context: &RegressionContext,
    spec: &FeatureSpec,
    is_active: impl Fn(&Window) -> bool,
) -> Mat<f64> {
    let rows = spec.compute_rows(&context.design.samples, &context.evaluator, is_active);
    Mat::from_fn(rows[0].features.len(), rows.len(), |j, i| rows[i].features[j])
}
