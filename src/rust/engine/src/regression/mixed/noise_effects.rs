//! Random effects that a test must allow for, and that no model carries to new samples.

use std::collections::BTreeSet;

use faer::{Mat, MatRef};

use super::design::{self, RandomEffect, build_orthonormal_basis, list_dates, reduce_effect};
use crate::model::sample::Sample;
use crate::model::shape::ShapeBasis;
use crate::regression::design::Design;
use crate::regression::modifier::Modifier;
use crate::settings::define_settings;
use crate::time::{DAYS_PER_YEAR, MINUTES_PER_DAY};

define_settings! {
    /// Both limits bound the time of a fit, which grows with the cube of its columns.
    struct NoiseEffectSettings {
        /// The most environments that get curves of their own. The time process starts anew at each
        /// site, and describes the differences between more.
        max_environment_count: usize = 24,
        /// The most columns of the noise of genotypes. Beyond it, neighbouring days share theirs.
        max_genotype_day_columns: usize = 32,
    }
}

/// The effects of `latent_factors`, which has a row for each sample, of each environment's own daily
/// rhythm and curve in age, and of each genotype's own noise from day to day.
pub fn build_noise_effects(
    design: &Design,
    data_step: usize,
    latent_factors: MatRef<f64>,
) -> Vec<(RandomEffect, Mat<f64>)> {
    let basis = build_orthonormal_basis(&design.covariates());
    let reduce = |columns: Mat<f64>| {
        let prior = Mat::identity(columns.ncols(), columns.ncols());
        let cutoff = design::SETTINGS.min_interaction_component;
        reduce_effect(None, false, &columns, &prior, &basis, cutoff)
    };
    let mut effects = Vec::from_iter(reduce(latent_factors.to_owned()));

    let environments = list_environment_indicators(design, data_step);
    for curve in [ShapeBasis::Daily { first: 1, last: 3 }, ShapeBasis::Age(4)] {
        let columns = curve.evaluate(&design.samples, &design.ages);
        if curve.varies(&design.samples) {
            let frequencies = curve.list_frequencies(&design.samples[0]);
            let scales =
                frequencies.iter().map(|&k| (k as f64).powf(-design::SETTINGS.prior_decay));
            let curves: Vec<_> = columns.iter().zip(scales).collect();
            effects.extend(reduce(Mat::from_fn(
                design.samples.len(),
                curves.len() * environments.len(),
                |i, j| {
                    let (curve, scale) = curves[j % curves.len()];
                    scale * curve[i] * environments[j / curves.len()][i]
                },
            )));
        }
    }

    let mut genotypes = Modifier::list_varying(design);
    genotypes.retain(|&modifier| modifier != Modifier::Age);
    let genotypes: Vec<_> = genotypes.iter().map(|modifier| modifier.evaluate(design)).collect();
    if !genotypes.is_empty() {
        let max_columns = SETTINGS.max_genotype_day_columns;
        let days = reduce(build_day_contrasts(design, data_step, &genotypes, max_columns));
        effects.extend(days.map(design::mark_genotype_day));
    }
    effects
}

/// The centred indicator of each *environment*, which is a site in one year. Empty if there are too
/// many.
fn list_environment_indicators(design: &Design, data_step: usize) -> Vec<Vec<f64>> {
    let to_key = |(sample, date): (&Sample, f64)| {
        (sample.site_index(), (date / DAYS_PER_YEAR).floor() as i64)
    };
    let keys: Vec<_> =
        design.samples.iter().zip(list_dates(design, data_step)).map(to_key).collect();
    let environments = BTreeSet::from_iter(&keys);
    if environments.len() > SETTINGS.max_environment_count {
        return Vec::new();
    }
    let build_indicator = |environment| {
        let count = keys.iter().filter(|&key| key == environment).count();
        let proportion = count as f64 / keys.len() as f64;
        keys.iter().map(|key| f64::from(key == environment) - proportion).collect()
    };
    environments.into_iter().map(build_indicator).collect()
}

/// For each day and each of the `indicators` of some groups, a column that is that indicator less
/// their mean on that day, and 0 on others. A day starts at its first sample, so that it holds a
/// round of 24 hours. Days are merged until the columns have a rank of at most `max_rank`.
pub fn build_day_contrasts(
    design: &Design,
    data_step: usize,
    indicators: &[Vec<f64>],
    max_rank: usize,
) -> Mat<f64> {
    let index_days = |day_minutes: i64| -> Vec<usize> {
        let minutes = design.samples.iter().map(|s| s.time_point.weather_index * data_step as i64);
        let advance = |(index, start): &mut (usize, Option<i64>), minute: i64| {
            if minute - *start.get_or_insert(minute) > day_minutes {
                (*index, *start) = (*index + 1, Some(minute));
            }
            Some(*index)
        };
        minutes.scan((0, None), advance).collect()
    };
    let group_count = indicators.len();
    let count_days = |days: &[usize]| days[days.len() - 1] + 1;
    let days = (0..)
        .map(|doublings| index_days((MINUTES_PER_DAY as i64) << doublings))
        .find(|days| count_days(days) == 1 || count_days(days) * (group_count - 1) <= max_rank)
        .expect("the longest day has all samples");
    Mat::from_fn(days.len(), count_days(&days) * group_count, |i, j| {
        let contrast = indicators[j % group_count][i] - (group_count as f64).recip();
        f64::from(days[i] == j / group_count) * contrast
    })
}
