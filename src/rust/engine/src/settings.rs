//! The declaration of a method's tuning constants.

/// Declares a struct of tuning constants, and the constant `SETTINGS` that holds their values.
///
/// It keeps each value beside its documentation, which gives the unit and the reason.
macro_rules! define_settings {
    (
        $(#[$struct_doc:meta])*
        struct $name:ident { $($(#[$doc:meta])+ $field:ident: $type:ty = $value:expr,)+ }
    ) => {
        $(#[$struct_doc])*
        #[derive(Clone, Copy, Debug)]
        pub(crate) struct $name { $($(#[$doc])+ pub $field: $type,)+ }

        pub(crate) const SETTINGS: $name = $name { $($field: $value,)+ };
    };
}

pub(crate) use define_settings;

pub(crate) fn tune(name: &str, default: f64) -> f64 {
    static VALUES: std::sync::LazyLock<Vec<(String, f64)>> = std::sync::LazyLock::new(|| {
        std::env::vars()
            .filter_map(|(k, v)| Some((k.strip_prefix("T_")?.to_owned(), v.parse().ok()?)))
            .collect()
    });
    VALUES.iter().find(|(k, _)| k == name).map_or(default, |x| x.1)
}
