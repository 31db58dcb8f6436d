# A recipe as the named character vector that a model stores. A name is the path of a value in the
# recipe, such as `opts$lm$maxit`. Text has an element for each value, and numbers share one.

text_recipe_arguments <- c("envs", "init", "optim", "fit", "covariates", "selection")

# It omits the initial values of a manual recipe, which are as large as the models.
encode_recipe <- function(recipe) {
  recipe$init.data <- if (recipe$init != "manual") recipe$init.data[make_param_names(recipe$envs)]
  encode_value <- function(value, path) {
    if (length(value) == 0) return(NULL)
    if (is.list(value)) {
      paths <- paste0(path, if (nzchar(path)) "$", names(value))
      return(unlist(unname(Map(encode_value, value, paths))))
    }
    if (is.logical(value)) value <- as.character(value)
    if (!is.character(value)) value <- paste(format_exact_numbers(value), collapse = " ")
    stats::setNames(value, rep(path, length(value)))
  }
  encode_value(unclass(recipe), "")
}

# The shorter of 15 and 17 significant digits that reads back as the same number.
format_exact_numbers <- function(x) {
  text <- sprintf("%.15g", as.double(x))
  ifelse(as.double(text) == x, text, sprintf("%.17g", as.double(x)))
}

decode_recipe <- function(text) {
  recipe <- list(envs = character(), opts = list())
  for (path in unique(names(text))) {
    # The name of a grid's axis has that of a factor, which may contain a dollar sign.
    keys <- if (startsWith(path, "init.data$")) {
      c("init.data", sub("init.data$", "", path, fixed = TRUE))
    } else {
      strsplit(path, "$", fixed = TRUE)[[1]]
    }
    value <- unname(text[names(text) == path])
    if (!keys[length(keys)] %in% text_recipe_arguments) {
      value <- strsplit(value[1], " ", fixed = TRUE)[[1]]
      value <- if (all(value %in% c("TRUE", "FALSE"))) as.logical(value) else as.double(value)
    }
    nested <- Reduce(function(key, value) stats::setNames(list(value), key), keys, value, TRUE)
    recipe <- utils::modifyList(recipe, nested)
  }
  recipe$time.step <- as.integer(recipe$time.step)
  structure(recipe, class = "FIT_recipe")
}
