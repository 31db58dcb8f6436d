//! A gene's test as a column of numbers, which R keeps from the test to the fit.
//!
//! The rows are the p-value, the index of the most probable factor, the modifier, whether the
//! residuals are typical, the evidence for each weather factor, and the variances. R reads the first
//! two. What a gene lacks is NA.

use std::iter::repeat;

use extendr_api::prelude::*;
use fit_engine::{
    FactorEvidence, Modifier, Parameter, ResponseParams, TestResult, TestResults, Variances,
};

use super::matrix::{to_column_major, to_r_index};

const HEADER_LENGTH: usize = 4;
/// A sign and the parameters.
const RESPONSE_LENGTH: usize = 1 + Parameter::COUNT;
/// A probability, a p-value, a score and two responses.
const FACTOR_LENGTH: usize = 3 + 2 * RESPONSE_LENGTH;
/// A genotype's code is its index.
const AGE_CODE: f64 = -1.0;

pub fn tests_to_list(results: &TestResults) -> List {
    let length = HEADER_LENGTH + FACTOR_LENGTH * results.factor_count + results.variance_count;
    let encode = |result: &Option<TestResult>| match result {
        Some(result) => encode_record(result, results.factor_count),
        None => vec![f64::na(); length],
    };
    list!(records = to_column_major(&results.genes, encode))
}

fn encode_record(result: &TestResult, factor_count: usize) -> Vec<f64> {
    let header = [
        result.p_value,
        result.get_best_response().map(|response| to_r_index(response.factor).into()),
        result.modifier.map(|modifier| match modifier {
            Modifier::Age => AGE_CODE,
            Modifier::Genotype(index) => index as f64,
        }),
        Some(result.has_typical_residuals.into()),
    ];
    let mut record = header.map(|value| value.unwrap_or(f64::na())).to_vec();
    for factor in 0..factor_count {
        let mut values = Vec::new();
        if let Some(evidence) = result.factors.iter().find(|evidence| evidence.factor() == factor) {
            values.extend([evidence.probability, evidence.p_value, evidence.score]);
            for response in &evidence.responses {
                values.push(response.stimulus.sign);
                values.extend(response.to_array());
            }
        }
        record.extend(values.into_iter().chain(repeat(f64::na())).take(FACTOR_LENGTH));
    }
    record.extend(result.variances.process.iter().chain(&result.variances.effects));
    record
}

/// `None` if the gene was not tested.
pub fn decode_record(record: &[f64], factor_count: usize) -> Option<TestResult> {
    let (&[p_value, _, modifier, has_typical_residuals], rest) =
        record.split_first_chunk::<HEADER_LENGTH>()?;
    let (factors, variances) = rest.split_at(FACTOR_LENGTH * factor_count);
    let (&process, effects) = variances.split_first_chunk()?;
    let decode_factor = |(factor, values): (usize, &[f64; FACTOR_LENGTH])| {
        let &[probability, p_value, score, ref responses @ ..] = values;
        let responses = responses.as_chunks::<RESPONSE_LENGTH>().0.iter();
        let responses = responses.filter(|[sign, ..]| !sign.is_nan());
        let responses: Vec<_> = responses
            .map(|&[sign, params @ ..]| ResponseParams::from_array(factor, sign, params))
            .collect();
        (!responses.is_empty()).then_some(FactorEvidence { probability, p_value, score, responses })
    };
    (!variances[0].is_nan()).then(|| TestResult {
        p_value: (!p_value.is_nan()).then_some(p_value),
        factors: factors.as_chunks().0.iter().enumerate().filter_map(decode_factor).collect(),
        modifier: match modifier {
            AGE_CODE => Some(Modifier::Age),
            index @ 0.0.. => Some(Modifier::Genotype(index as usize)),
            _ => None,
        },
        variances: Variances { process, effects: effects.to_vec() },
        has_typical_residuals: has_typical_residuals > 0.0,
    })
}
