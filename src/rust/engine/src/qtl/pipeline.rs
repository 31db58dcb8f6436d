//! Maps each gene to its best marker.

use std::f64::consts::LN_10;

use faer::Mat;
use rayon::prelude::*;

use super::effects::{MarkerEffects, estimate_effects};
use super::line_scores::{GeneSamples, SampleDesign, compute_line_scores};
use super::null_distribution::NullDistribution;
use super::population::{Population, PopulationInput};
use super::scan::{RotatedScores, TermScan, find_minimum, scan_genes};
use super::shared_noise::SharedNoise;
use super::term::TERM_WEIGHTS;
use crate::progress::{Cancelled, ProgressHandle};
use crate::settings::define_settings;

define_settings! {
    /// The constants of the scan's two passes.
    struct QtlSettings {
        /// The most genes of the first pass, which finds the control genes.
        max_pilot_gene_count: usize = 2000,
        /// The genome-wide p-value above which a gene is a control.
        min_control_p_value: f64 = 0.2,
        /// The fall of the LOD score that bounds a support interval, as is usual for about 95%.
        support_lod_drop: f64 = 1.5,
        /// The genes that are multiplied by the markers at a time, which bounds the memory.
        batch_size: usize = 16,
    }
}

pub struct QtlInput<'a> {
    pub population: PopulationInput<'a>,
    pub design: SampleDesign<'a>,
    pub genes: Vec<GeneSamples<'a>>,
    /// Each marker's chromosome, in map order. Empty if there is no map.
    pub chromosomes: Vec<i32>,
    /// `None` to estimate it from `genes`.
    pub shared_noise: Option<SharedNoise>,
    /// The genome-wide significance level of each [`TermProfile`], or `None` for no profiles.
    pub profile_level: Option<f64>,
}

/// One term's LOD score at every marker.
#[derive(Clone, Debug, PartialEq)]
pub struct TermProfile {
    pub term: usize,
    pub lod_scores: Vec<f64>,
    /// The LOD score at which the gene's p-value is `profile_level`.
    pub threshold: f64,
}

/// A gene's best marker. Markers and terms are indices from 0.
#[derive(Clone, Debug, PartialEq)]
pub struct GeneQtl {
    pub marker: usize,
    /// The term with the smallest weighted p-value.
    pub term: usize,
    pub lod_score: f64,
    /// The p-value over all markers and terms.
    pub p_value: f64,
    /// The markers that flank the support interval, or the last of the chromosome.
    pub support: [usize; 2],
    pub effects: MarkerEffects,
    pub profiles: Vec<TermProfile>,
}

pub struct QtlResult {
    /// `None` for a gene that cannot be tested.
    pub genes: Vec<Option<GeneQtl>>,
    pub shared_noise: SharedNoise,
}

struct Scanner<'a> {
    input: &'a QtlInput<'a>,
    population: Population<'a>,
    /// One for each value of the kinship's proportion.
    null_distributions: Vec<NullDistribution>,
}

fn to_lod_score(statistic: f64) -> f64 {
    statistic / (2.0 * LN_10)
}

impl Scanner<'_> {
    /// The p-value of a gene with `scans` whose best is `scan` at `statistic`. Šidák's inequality
    /// combines the terms, so it is exact if they are independent and otherwise conservative.
    fn compute_p_value(&self, scans: &[TermScan], scan: &TermScan, statistic: f64) -> f64 {
        let total_weight: f64 = scans.iter().map(|scan| TERM_WEIGHTS[scan.term]).sum();
        let kinship_index = self.population.covariances[scan.null_covariance].kinship_index;
        let hazard = self.null_distributions[kinship_index]
            .compute_cumulative_hazard(statistic, scan.column_count);
        -(-hazard * total_weight / TERM_WEIGHTS[scan.term]).exp_m1()
    }

    /// The markers just outside those on the peak's chromosome that are within the LOD drop.
    /// Without a map, only the run of adjacent markers counts.
    fn find_support(&self, scan: &TermScan) -> [usize; 2] {
        let get_lod_score = |marker| to_lod_score(scan.get_statistic(marker));
        let min_score = get_lod_score(scan.peak) - SETTINGS.support_lod_drop;
        let chromosomes = &self.input.chromosomes;
        let extend = |markers: &mut dyn Iterator<Item = usize>| {
            let (mut end, mut is_previous_inside) = (scan.peak, true);
            for marker in markers.take_while(|&m| chromosomes.get(m) == chromosomes.get(scan.peak))
            {
                let is_inside = get_lod_score(marker) >= min_score;
                if is_inside || is_previous_inside {
                    end = marker;
                }
                if !is_inside && chromosomes.is_empty() {
                    break;
                }
                is_previous_inside = is_inside;
            }
            end
        };
        let marker_count = self.population.marker_count();
        [extend(&mut (0..scan.peak).rev()), extend(&mut (scan.peak + 1..marker_count))]
    }

    fn build_profile(&self, scans: &[TermScan], scan: &TermScan, level: f64) -> TermProfile {
        // Bisection, from a statistic whose p-value underflows.
        let (mut low, mut high) = (0.0, 2048.0);
        while high - low > 1e-6 {
            let middle = f64::midpoint(low, high);
            let is_significant = self.compute_p_value(scans, scan, middle) <= level;
            *(if is_significant { &mut high } else { &mut low }) = middle;
        }
        let markers = 0..self.population.marker_count();
        TermProfile {
            term: scan.term,
            lod_scores: markers.map(|marker| to_lod_score(scan.get_statistic(marker))).collect(),
            threshold: to_lod_score(high),
        }
    }

    /// The scan whose peak has the smallest p-value, and that p-value.
    fn find_best_scan<'s>(&self, scans: &'s [TermScan]) -> Option<(&'s TermScan, f64)> {
        let get_p_value = |scan| self.compute_p_value(scans, scan, scan.get_statistic(scan.peak));
        let best = scans.get(find_minimum(scans.iter().map(get_p_value)))?;
        Some((best, get_p_value(best).max(f64::MIN_POSITIVE)))
    }

    fn summarise(&self, gene: RotatedScores, scans: &[TermScan]) -> Option<GeneQtl> {
        let (best, p_value) = self.find_best_scan(scans)?;
        let build_profile = |scan| Some(self.build_profile(scans, scan, self.input.profile_level?));
        Some(GeneQtl {
            marker: best.peak,
            term: best.term,
            lod_score: to_lod_score(best.get_statistic(best.peak)),
            p_value,
            support: self.find_support(best),
            effects: estimate_effects(&self.population, &gene, best.peak, best.term),
            profiles: scans.iter().filter_map(build_profile).collect(),
        })
    }

    /// Scans `genes`, and returns the result of `summarise` for each.
    fn map_genes<T: Send>(
        &self,
        genes: &[GeneSamples],
        noise: &SharedNoise,
        progress: ProgressHandle,
        summarise: impl Fn(RotatedScores, &[TermScan]) -> T + Sync,
    ) -> Result<Vec<T>, Cancelled> {
        let map_batch = |batch: &[GeneSamples]| {
            let score_gene = |&gene| {
                let line_scores = compute_line_scores(&self.input.design, gene, noise);
                RotatedScores::new(&self.population, line_scores)
            };
            let scores: Vec<_> = batch.iter().map(score_gene).collect();
            let scans = scan_genes(&self.population, &scores);
            progress.subdivide(batch.len() as f64 / genes.len() as f64).report_done()?;
            Ok(scores.into_iter().zip(&scans).map(|(gene, scans)| summarise(gene, scans)).collect())
        };
        let batches: Result<Vec<Vec<_>>, _> =
            genes.par_chunks(SETTINGS.batch_size).map(map_batch).collect();
        Ok(batches?.into_iter().flatten().collect())
    }

    /// Scans `pilot` without shared noise, and estimates that from the genes without a QTL.
    fn estimate_shared_noise(
        &self,
        pilot: &[GeneSamples],
        progress: ProgressHandle,
    ) -> Result<SharedNoise, Cancelled> {
        let sample_count = self.input.design.line_indices.len();
        let noise = SharedNoise::empty(sample_count);
        let results = self.map_genes(pilot, &noise, progress, |gene, scans| {
            let is_control = self.find_best_scan(scans)?.1 > SETTINGS.min_control_p_value;
            is_control.then_some(gene.line_scores.within_line_residuals)
        })?;
        let controls: Vec<_> =
            pilot.iter().zip(results).filter_map(|(gene, within)| Some((gene, within?))).collect();
        let [residuals, within_lines] = [false, true].map(|is_within| {
            Mat::from_fn(sample_count, controls.len(), |sample, index| {
                let (gene, within) = &controls[index];
                let residuals = if is_within { within } else { gene.residuals };
                let weight = gene.get_weight(sample);
                if weight > 0.0 { weight.sqrt() * residuals[sample] } else { 0.0 }
            })
        });
        let line_count = self.input.design.sample_counts.len();
        SharedNoise::estimate(residuals, within_lines, line_count, progress)
    }
}

/// Some marker must vary among the lines beyond their covariates.
pub fn map_qtl(input: &QtlInput, progress: ProgressHandle) -> Result<QtlResult, Cancelled> {
    let population = Population::new(&input.population, progress.subdivide(0.1))?;
    // The lines' own effects hardly change the markers' correlations, so one value of theirs serves.
    let covariances: Vec<_> =
        population.covariances.chunk_by(|a, b| a.kinship_index == b.kinship_index).collect();
    let null_distributions = (covariances.par_iter())
        .map(|group| NullDistribution::simulate(&population, &group[group.len() / 2], progress))
        .collect::<Result<_, _>>()?;
    let scanner = Scanner { input, population, null_distributions };
    let step = input.genes.len().div_ceil(SETTINGS.max_pilot_gene_count).max(1);
    let pilot: Vec<_> = input.genes.iter().copied().step_by(step).collect();
    let pilot_fraction = 0.9 / (step + 1) as f64;
    let shared_noise = match &input.shared_noise {
        Some(noise) => noise.clone(),
        None => scanner.estimate_shared_noise(&pilot, progress.subdivide(pilot_fraction))?,
    };
    let progress = progress.subdivide(0.9 - pilot_fraction);
    let summarise = |gene, scans: &[_]| scanner.summarise(gene, scans);
    let genes = scanner.map_genes(&input.genes, &shared_noise, progress, summarise)?;
    Ok(QtlResult { genes, shared_noise })
}
