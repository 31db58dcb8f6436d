//! The functions that R calls.

mod attributes;
mod clustering;
mod counts;
mod curves;
mod intervals;
mod jobs;
mod model_files;
mod prediction;
mod qtl;
mod resampling;
mod slots;
mod terms;
mod training;

use extendr_api::prelude::*;

extendr_module! {
    mod api;
    use attributes;
    use clustering;
    use counts;
    use curves;
    use intervals;
    use jobs;
    use model_files;
    use prediction;
    use qtl;
    use resampling;
    use slots;
    use terms;
    use training;
}
