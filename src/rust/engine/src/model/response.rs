//! The parameters of a gene's response to one weather factor.

use super::gate::Gate;
use super::stimulus::Stimulus;

/// The response `r` is the mean of gate times stimulus over the `period` before a sample.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ResponseParams {
    /// The index of the weather factor.
    pub factor: usize,
    /// The length of the memory window, in minutes.
    pub period: f64,
    pub stimulus: Stimulus,
    pub gate: Gate,
}

/// A nonlinear parameter of a response. The discriminant is its index in a model's `params`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Parameter {
    Period,
    LogSteepness,
    Threshold,
    GatePhase,
    GateLogSteepness,
    GateThreshold,
}

impl Parameter {
    pub const COUNT: usize = 6;
    pub const ALL: [Self; Self::COUNT] = [
        Self::Period,
        Self::LogSteepness,
        Self::Threshold,
        Self::GatePhase,
        Self::GateLogSteepness,
        Self::GateThreshold,
    ];

    pub const fn index(self) -> usize {
        self as usize
    }
}

impl ResponseParams {
    /// `values` are in the order of [`Parameter::ALL`].
    pub fn from_array(factor: usize, sign: f64, values: [f64; Parameter::COUNT]) -> Self {
        let get_value = |parameter: Parameter| values[parameter.index()];
        Self {
            factor,
            period: get_value(Parameter::Period),
            stimulus: Stimulus {
                sign,
                log_steepness: get_value(Parameter::LogSteepness),
                threshold: get_value(Parameter::Threshold),
            },
            gate: Gate {
                phase: get_value(Parameter::GatePhase),
                log_steepness: get_value(Parameter::GateLogSteepness),
                threshold: get_value(Parameter::GateThreshold),
            },
        }
    }

    pub fn to_array(&self) -> [f64; Parameter::COUNT] {
        Parameter::ALL.map(|parameter| match parameter {
            Parameter::Period => self.period,
            Parameter::LogSteepness => self.stimulus.log_steepness,
            Parameter::Threshold => self.stimulus.threshold,
            Parameter::GatePhase => self.gate.phase,
            Parameter::GateLogSteepness => self.gate.log_steepness,
            Parameter::GateThreshold => self.gate.threshold,
        })
    }

    /// The response to the other side of the same threshold.
    pub(crate) fn with_flipped_sign(self) -> Self {
        Self { stimulus: self.stimulus.with_flipped_sign(), ..self }
    }
}
