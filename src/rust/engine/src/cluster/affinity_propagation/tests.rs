use super::{AffinityPropagation, Clusters};
use crate::fixtures::{as_slices, assert_close, draw_profiles};
use crate::{Cancelled, Progress};

const METHOD: AffinityPropagation = AffinityPropagation {
    uses_absolute_correlation: false,
    preference_quantile: 0.5,
    max_genes: 1000,
};

fn find_exemplars(method: AffinityPropagation, profiles: &[Vec<f64>]) -> Vec<usize> {
    let progress = Progress::default();
    let Clusters { exemplars, has_converged } =
        method.cluster_genes(&as_slices(profiles), progress.handle()).unwrap();
    assert!(has_converged);
    assert_close(progress.fraction(), 1.0, 1e-9);
    exemplars
}

#[test]
fn separated_clusters_are_recovered_with_their_medoids() {
    let profiles = draw_profiles(1, 60, 4, 0.3);
    let correlate =
        |i: usize, j: usize| profiles[i].iter().zip(&profiles[j]).map(|(x, y)| x * y).sum::<f64>();
    for (gene, exemplar) in find_exemplars(METHOD, &profiles).into_iter().enumerate() {
        let members = (gene % 4..60).step_by(4);
        let sum_correlations = |i: &usize| members.clone().map(|j| correlate(*i, j)).sum::<f64>();
        let medoid =
            members.clone().max_by(|a, b| sum_correlations(a).total_cmp(&sum_correlations(b)));
        assert_eq!(Some(exemplar), medoid);
    }
}

#[test]
fn genes_past_the_limit_join_the_exemplars_of_the_first_ones() {
    let exemplars = find_exemplars(
        AffinityPropagation { max_genes: 24, ..METHOD },
        &draw_profiles(1, 60, 4, 0.3),
    );
    assert_eq!(exemplars.len(), 60);
    assert!(exemplars.iter().enumerate().all(|(gene, &e)| e < 24 && e % 4 == gene % 4));
}

#[test]
fn opposite_profiles_cluster_together_only_under_absolute_correlation() {
    let mut profiles = draw_profiles(1, 60, 3, 0.3);
    profiles[30..].iter_mut().flatten().for_each(|value| *value = -*value);
    for uses_absolute_correlation in [false, true] {
        let exemplars =
            find_exemplars(AffinityPropagation { uses_absolute_correlation, ..METHOD }, &profiles);
        assert!(
            (0..30)
                .all(|gene| (exemplars[gene] == exemplars[gene + 30]) == uses_absolute_correlation)
        );
    }
}

#[test]
fn cancellation_stops_clustering() {
    let (profiles, progress) = (draw_profiles(1, 60, 4, 0.3), Progress::default());
    progress.cancel();
    assert_eq!(METHOD.cluster_genes(&as_slices(&profiles), progress.handle()), Err(Cancelled));
    assert!(progress.fraction() <= 0.5);
}
