//! The numerical engine of the R package FIT: models of gene expression under field weather.
//!
//! [`estimate_pooled_state`] learns what the genes of a study share, and [`test_genes`] gives each a
//! p-value, from which the caller decides whether it responds. In [`train`], a grid search and
//! Nelder-Mead then find its response in `f32`, and a fit method selects terms and estimates
//! coefficients in `f64`.
//! [`predict`] evaluates the result. Equation numbers refer to Iwayama et al. (2017).
//!
//! The modules are declared in layer order: each uses only those above it in this file.

mod settings;

mod progress;

mod time;

mod numeric;

mod model;

mod regression;

mod search;

mod inference;

mod fit;

mod train;

mod cluster;

mod resample;

mod attributes;

mod qtl;

mod counts;

#[cfg(test)]
mod fixtures;
#[cfg(test)]
mod layer_tests;

pub use attributes::estimate::{
    AttributeEstimate, AttributeInput, TemplateGrid, estimate_attributes,
};
pub use cluster::affinity_propagation::{AffinityPropagation, Clusters};
pub use counts::table::CountTable;
pub use counts::tmm::compute_tmm_factors;
pub use counts::voom::{SmoothedGene, VarianceTrend, VoomInput};
pub use fit::config::FitConfig;
pub use fit::ensemble::EnsemblePrior;
pub use fit::fitted_gene::{FittedEnsemble, FittedGene, SecondResponse};
pub use inference::candidates::Candidate;
pub use inference::effect_posterior::Draw;
pub use inference::group_comparison::{GroupComparison, GroupEstimates};
pub use inference::intervals::{
    GeneIntervals, IntervalConfig, ResponseIntervals, TrainedGene, estimate_intervals,
};
pub use inference::null_distribution::NullDistribution;
pub use inference::pooled_noise::PooledNoise;
pub use inference::predictive_sd::PredictiveSd;
pub use inference::term_test::TermEstimate;
pub use inference::test_result::{FactorEvidence, TestResult};
pub use inference::test_state::TestState;
pub use model::ensemble::{Ensemble, EnsembleMember, predict_ensembles};
pub use model::extrapolation::predict_extrapolation_variance;
pub use model::feature_spec::{CovariateScaling, FeatureSpec, Window};
pub use model::features::count_features;
pub use model::gate::Gate;
pub use model::limits::{ClampRange, PredictionLimits};
pub use model::linear::{LinearModel, predict};
pub use model::prediction::{PredictionInput, PredictionType};
pub use model::response::{Parameter, ResponseParams};
pub use model::response_evaluator::evaluate_responses;
pub use model::sample::{Sample, TimePoint};
pub use model::standardiser::Standardiser;
pub use model::stimulus::Stimulus;
pub use model::term::{Term, TermLayout};
pub use model::weather::Weather;
pub use progress::{Cancelled, Progress, ProgressHandle};
pub use qtl::imputation::impute_markers;
pub use qtl::line_scores::{GeneSamples, SampleDesign};
pub use qtl::pipeline::{GeneQtl, QtlInput, QtlResult, TermProfile, map_qtl};
pub use qtl::population::PopulationInput;
pub use qtl::shared_noise::SharedNoise;
pub use regression::context::TrainingData;
pub use regression::gene::{GeneError, Observations};
pub use regression::mixed::prior::VariancePrior;
pub use regression::mixed::variances::Variances;
pub use regression::modifier::Modifier;
pub use regression::surface::prior::SurfacePrior;
pub use resample::Resampling;
pub use search::grid::GridSpec;
pub use search::multistart::OptimisationStage;
pub use search::objective::ObjectiveKind;
pub use train::comparison::compare_groups;
pub use train::config::{PooledState, TrainingConfig};
pub use train::pipeline::{GeneInput, GeneResult, TrainingResult, train};
pub use train::pooling::estimate_pooled_state;
pub use train::term_testing::test_terms;
pub use train::testing::{TestResults, test_genes};
