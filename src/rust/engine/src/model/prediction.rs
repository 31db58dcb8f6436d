//! What the prediction of linear models and of ensembles have in common.

use rayon::prelude::*;

use super::limits::ClampRange;
use super::response_evaluator::EvaluatorWorkspace;
use super::sample::Sample;
use super::weather::Weather;
use crate::progress::{Cancelled, ProgressHandle};

#[derive(Clone, Copy)]
pub struct PredictionInput<'a> {
    pub samples: &'a [Sample],
    pub weather: &'a Weather,
    pub prediction_type: PredictionType,
    pub progress: ProgressHandle<'a>,
}

/// The quantity that is reported for each sample.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PredictionType {
    Expression,
    /// 1 if the age, the response or the prediction is outside its training range, and else 0.
    Extrapolation,
}

impl PredictionType {
    /// The reported value for a linear predictor. NaN stays NaN.
    #[inline]
    pub(crate) fn finalise_value(
        self,
        linear_predictor: f64,
        range: ClampRange,
        has_extrapolated_input: impl Fn() -> bool,
    ) -> f64 {
        match self {
            Self::Extrapolation if !linear_predictor.is_nan() => {
                f64::from(has_extrapolated_input() || range.is_extrapolated(linear_predictor))
            }
            _ => range.clamp(linear_predictor),
        }
    }
}

/// Calls `fill_column` in parallel, on each model and its column of the column-major `output`.
pub fn predict_columns<M: Sync>(
    output: &mut [f64],
    models: &[M],
    progress: ProgressHandle,
    fill_column: impl Fn(&M, &mut [f64], &mut EvaluatorWorkspace) + Sync,
) -> Result<(), Cancelled> {
    let columns = output.par_chunks_mut((output.len() / models.len().max(1)).max(1));
    let predict_column = |workspace: &mut _, (column, model)| {
        fill_column(model, column, workspace);
        progress.split_evenly(models.len()).report_done()
    };
    columns.zip(models).try_for_each_init(EvaluatorWorkspace::default, predict_column)
}
