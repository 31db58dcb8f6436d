//! The training configuration.

use fit_engine::{FitConfig, GridSpec, ObjectiveKind, OptimisationStage, TrainingConfig};

use super::pooled_state::read_pooled_state;
use crate::r_list::{ListReader, UnknownChoice};

pub fn read_config(list: &ListReader) -> Result<TrainingConfig, UnknownChoice> {
    let read_stages = |name| list.get_lists(name).iter().map(read_stage).collect::<Result<_, _>>();
    Ok(TrainingConfig {
        grids: list.get_lists("grids").iter().map(read_grid_spec).collect(),
        min_gate_open_minutes: list.get_f64("min_gate_open_minutes"),
        starts_from_grid: list.get_bool("starts_from_grid"),
        stages: read_stages("stages")?,
        max_refinement_evaluations: list.get_usize("max_refinement_evaluations"),
        fit: read_fit_config(list)?,
        allows_second_response: list.get_bool("allows_second_response"),
        min_expressed_rate: list.get_f64("min_expressed_rate"),
        max_latent_factor_count: list.get_usize("max_latent_factor_count"),
        min_prior_modes: list.get_columns("min_prior_modes")[0],
        pooled_state: (list.get_optional_list("pooled_state"))
            .map_or_else(Default::default, |state| read_pooled_state(&state)),
    })
}

fn read_fit_config(list: &ListReader) -> Result<FitConfig, UnknownChoice> {
    let read_level = || list.get_f64("level");
    list.get_choice("fit_method", |method| match method {
        "fit.lm" => Some(FitConfig::LeastSquares),
        "fit.lasso" if list.get_bool("uses_paper_selection") => Some(FitConfig::PaperLasso),
        "fit.lasso" => Some(FitConfig::Lasso { significance_level: read_level() }),
        "fit.lrt" => Some(FitConfig::LikelihoodRatio {
            significance_level: read_level(),
            critical_values: list.get_f64_slice("critical_values").to_vec(),
        }),
        "fit.ensemble" => Some(FitConfig::Ensemble { significance_level: read_level() }),
        _ => None,
    })
}

fn read_stage(list: &ListReader) -> Result<OptimisationStage, UnknownChoice> {
    let objective = list.get_choice("method", |method| match method {
        // "none" has no evaluations, and chooses among the starts by their deviance.
        "lm" | "none" => Some(ObjectiveKind::Deviance),
        "lasso" => Some(ObjectiveKind::LassoLoo),
        _ => None,
    })?;
    Ok(OptimisationStage { objective, max_evaluations: list.get_usize("max_evaluations") })
}

/// The elements have the public names of a recipe's grid.
fn read_grid_spec(list: &ListReader) -> GridSpec {
    let read_values = |name| list.get_f64_slice(name).to_vec();
    GridSpec {
        periods: read_values("env.period"),
        log_steepnesses: read_values("env.amplitude"),
        thresholds: read_values("env.threshold"),
        gate_phases: read_values("gate.phase"),
        gate_log_steepnesses: read_values("gate.amplitude"),
        gate_thresholds: read_values("gate.threshold"),
    }
}
