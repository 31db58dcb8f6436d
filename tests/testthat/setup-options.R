# A partial match of `$` can read another element of a user's list.
withr::local_options(warnPartialMatchDollar = TRUE, .local_envir = teardown_env())
