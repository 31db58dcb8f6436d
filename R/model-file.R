#' Save and load models as JSON
#'
#' `write.models()` saves models, without their training data, in a file that every later FIT will
#' open. `read.models()` restores them exactly. It also opens models from [save()] or [saveRDS()],
#' including those of FIT 0.0.6.
#'
#' A write is atomic, keeps a file's permissions, and follows a symbolic link. A truncated or
#' invalid file, or one from a newer FIT, is an error. There is no checksum.
#'
#' @section The format:
#' One JSON object in UTF-8, with a line for each model. It may be gzipped later.
#'
#' | Key | Value |
#' |---|---|
#' | `format` | `"FIT models"`. |
#' | `version` | 3. 2 has no `fdr`, `env.score`, `calibration` or origin, and 1 no shapes either. |
#' | `layout` | `"genes"` for a list by gene, as from [train()], or `"flat"`. |
#' | `types` | Each field's type: `"character"`, `"integer"` or `"double"`. |
#' | `shared` | Values that many models have. Each stands for a field that a model leaves out. |
#' | `models` | An object for each model: its `class`, its `name` in a flat list, and its fields. |
#'
#' The fields are those of [FIT_model] or its subclass. A scalar field is a value, a named vector an
#' object, and an unnamed one an array. A matrix is an object of `dim`, `dimnames` and `values` by
#' column, and a vector with repeated names one of `names` and `values`. `NA` is `null`, and other
#' non-finite numbers are `"Inf"`, `"-Inf"` and `"NaN"`. In Python:
#'
#' ```python
#' file = json.load(open("models.json", encoding="utf-8"))
#' models = [file["shared"] | model for model in file["models"]]
#' ```
#'
#' @inheritParams predict
#' @param path The file.
#' @param variable The object to take from an RData file that holds several.
#' @returns `path`, invisibly, or a [FIT_models] list.
#' @concept export
#' @concept import
#' @examples
#' field <- example.data()
#' models <- train(field$expression[, 1:2], field$attribute, field$weather)
#' path <- write.models(models, tempfile(fileext = ".json"))
#' identical(read.models(path), models)
#' @export
write.models <- function(models, path) {
  check_string(path, "path")
  flat_models <- as_flat_model_list(models)
  check_memory(
    15000 * length(flat_models), sprintf("Writing %d models", length(flat_models)),
    "Write them to several files."
  )
  layout <- detect_layout(models, flat_models)
  columns <- models_to_columns(flat_models)
  if (layout == "flat" && !is.null(names(flat_models))) {
    columns <- c(list(name = names(flat_models)), columns)
  }
  encoded <- Map(encode_column, lapply(columns, as.list), names(columns))
  write_atomically(models_to_json(encoded, length(flat_models), layout), path)
  invisible(path)
}

#' @rdname write.models
#' @export
read.models <- function(path, variable = NULL) {
  path <- check_file(path)
  switch(detect_file_format(path, variable),
    rdata = validate_saved_models(read_rdata(path, variable, allow_single_object = TRUE), path),
    rds = validate_saved_models(with_read_errors(path, readRDS(path)), path),
    read_json_models(path)
  )
}

read_json_models <- function(path) {
  temp_path <- tempfile()
  on.exit(unlink(temp_path))
  utf8_path <- with_read_errors(path, decode_to_utf8_file(path, "UTF-8", temp_path))
  check_memory(
    12 * file.size(utf8_path), paste("Reading", format_values(path)),
    "Split its models into several files, on a machine with more memory."
  )
  document <- models_from_json(read_bytes(utf8_path))
  if (!is.null(document$failure)) {
    abort("file", "Cannot read {format_values(path)}: {document$failure}.")
  }
  with_read_errors(path, {
    columns <- lapply(document$columns, decode_column, document$count)
    flat_models <- columns_to_models(columns[names(columns) != "name"])
    names(flat_models) <- unlist(columns[["name"]])
    apply_layout(flat_models, document$layout)
  })
}

validate_saved_models <- function(models, path) {
  force(models)
  with_read_errors(path, {
    flat_models <- as_flat_model_list(models)
    validated <- columns_to_models(models_to_columns(flat_models))
    names(validated) <- names(flat_models)
    validated <- apply_layout(validated, detect_layout(models, flat_models))
    new_model_list(validated, get_training_attribute(models))
  })
}

# "genes" if nest_by_gene() restores the structure of `models`, and otherwise "flat".
detect_layout <- function(models, flat_models) {
  genes <- rle(get_slot_vector(flat_models, "gene"))
  if (!is.list(models) || !identical(names(models), genes$values)) return("flat")
  elements <- unname(unclass(models))
  element_names <- unlist(lapply(elements, function(element) if (is.list(element)) names(element)))
  is_by_gene <- !anyDuplicated(genes$values) && identical(lengths(elements), genes$lengths) &&
    identical(element_names, get_slot_vector(flat_models, "env"))
  if (is_by_gene) "genes" else "flat"
}

apply_layout <- function(flat_models, layout) {
  if (layout != "genes") return(new_model_list(flat_models))
  nest_by_gene(flat_models, unique(get_slot_vector(flat_models, "gene")))
}

# The columns whose values are JSON scalars and not arrays.
scalar_slots <- c(
  "name", "class", "gene", "env", "time.step", "dev", "response.type", "p.value", "failure",
  "expression.sd", "fdr"
)

# Encodes a column of models_to_columns() for the binding's JSON writer. Row 0 is the `shared`
# value, which a value becomes when over a quarter of the models have it.
encode_column <- function(values, name) {
  rows <- which(!vapply(values, is.null, NA))
  values <- values[rows]
  is_scalar <- name %in% scalar_slots
  if (!is_scalar) {
    group_id <- vctrs::vec_group_id(values)
    modal_indices <- which(group_id == which.max(tabulate(group_id)))
    if (length(modal_indices) > max(1, length(rows) / 4)) {
      rows <- c(0L, rows[-modal_indices])
      values <- c(values[modal_indices[1]], values[-modal_indices])
    }
  }
  shapes <- lapply(values, attributes)
  shape_id <- c(vctrs::vec_group_id(shapes))
  flat_values <- unlist(values, use.names = FALSE)
  if (!is.numeric(flat_values) && !is.character(flat_values)) {
    abort("model", "Cannot write the models' {.field {name}}: it must be numeric or character, not
                    {typeof(flat_values)}.")
  }
  list(
    rows = rows, values = as_utf8(flat_values), sizes = lengths(values), scalar = is_scalar,
    shape = shape_id, shapes = lapply(shapes[!duplicated(shape_id)], function(shape) {
      as_utf8(list(names = shape$names, dim = shape[["dim"]], dimnames = shape$dimnames))
    })
  )
}

as_utf8 <- function(x) {
  if (is.list(x)) return(lapply(x, as_utf8))
  if (!is.character(x)) return(x)
  # In the C locale, enc2utf8() would escape the bytes of text that is UTF-8 already.
  indices <- which(!validUTF8(x) | Encoding(x) == "latin1")
  x[indices] <- enc2utf8(x[indices])
  if (!all(validUTF8(x))) {
    abort("model", "The text {format_values(x[!validUTF8(x)])} cannot be converted to UTF-8.")
  }
  x
}

decode_column <- function(column, model_count) {
  values <- split_by_sizes(column$values, column$sizes)
  for (indices in split(seq_along(values), column$shape)) {
    shape <- Filter(length, column$shapes[[column$shape[indices[1]]]])
    if (length(shape)) values[indices] <- lapply(values[indices], `attributes<-`, shape)
  }
  values[match(seq_len(model_count), column$rows, nomatch = match(0, column$rows))]
}
