//! Samples, weather and standardisers.

use fit_engine::{Sample, Standardiser, TimePoint, TrainingData, Weather};

use super::matrix::from_r_index;
use crate::r_list::ListReader;

pub fn read_training_data(list: &ListReader) -> TrainingData {
    TrainingData {
        samples: read_samples(&list.get_list("samples")),
        weather: read_weather(&list.get_list("weather")),
        age_standardiser: read_standardisers(list, "age_standardiser")[0],
        factor_standardisers: read_standardisers(list, "factor_standardisers"),
    }
}

pub fn read_time_points(list: &ListReader) -> Vec<TimePoint> {
    (list.get_i32_vec("weather_index").into_iter().zip(list.get_i32_vec("minute_of_day")))
        .map(|(index, minute)| TimePoint {
            weather_index: index.into(),
            minute_of_day: minute as usize,
        })
        .collect()
}

/// The indicators and the covariates are matrices with a row for each sample. A date may be NA.
pub fn read_samples(list: &ListReader) -> Vec<Sample> {
    let (ages, day_indices) = (list.get_f64_slice("age"), list.get_i32_vec("day_index"));
    let [dates, season_discounts] =
        ["date", "season_discount"].map(|name| list.get_f64_slice(name));
    let [genotypes, sites, covariates] = ["genotype_indicators", "site_indicators", "covariates"]
        .map(|name| list.get_f64_slice(name));
    let read_row = |matrix: &[f64], i| matrix.iter().skip(i).step_by(ages.len()).copied().collect();
    let read_sample = |(i, time_point)| Sample {
        time_point,
        age: ages[i],
        genotype_indicators: read_row(genotypes, i),
        day_index: from_r_index(day_indices[i]),
        date: Some(dates[i]).filter(|date| date.is_finite()),
        season_discount: season_discounts[i],
        site_indicators: read_row(sites, i),
        covariates: read_row(covariates, i),
    };
    read_time_points(list).into_iter().enumerate().map(read_sample).collect()
}

pub fn read_weather(list: &ListReader) -> Weather {
    let series = list.get_f64_slices("series");
    Weather::new(&series, list.get_usize("data_step"), list.get_usize("time_step"))
}

/// From the matrix `name`, whose rows are the mean and the standard deviation.
pub fn read_standardisers(list: &ListReader, name: &str) -> Vec<Standardiser> {
    list.get_columns(name).iter().map(|&[mean, sd]| Standardiser { mean, sd }).collect()
}
