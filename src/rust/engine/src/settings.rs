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
