# Converts models to and from columns, the form in which model files and FIT 0.0.6 supply them.
# There is a column for `class` and for each slot. A column is a list with an element for every
# model, which is NULL where the model lacks the slot.

models_to_columns <- function(models) {
  classes <- get_class_names(models)
  slot_names <- unique(unlist(lapply(unique(classes), methods::slotNames)))
  c(list(class = as.list(classes)), get_slot_lists(models, slot_names), get_qtl_columns(models))
}

# Validated models. An absent slot gets the default of make.model().
columns_to_models <- function(columns) {
  if (max(0, lengths(columns)) == 0) abort("model", "There are no models.")
  classes <- unlist(columns[["class"]])
  if (length(classes) != max(lengths(columns)) || any(lengths(columns[["class"]]) != 1)) {
    abort("model", "Each model needs one {.field class}.")
  }
  known <- c("class", qtl_fields, unlist(lapply(model_classes, methods::slotNames)))
  unknown <- c(setdiff(classes, model_classes), setdiff(names(columns), known))
  if (length(unknown)) {
    abort("model", "The models have the unknown class or field {format_values(unknown)}. If a newer
                    FIT wrote them, update FIT.")
  }
  base_slots <- methods::slotNames("FIT_model")
  columns[setdiff(known, names(columns))] <- list(vector("list", length(classes)))
  models <- vector("list", length(classes))
  for (rows in group_by_structure(c(columns[base_slots], columns["class"]))) {
    models[rows] <- with_model_context(rows, columns$gene, {
      slots <- lapply(columns, `[`, rows)
      slots[base_slots] <- validate_slots(slots[base_slots])[base_slots]
      # The ensembles of FIT 1.0.0 have no shapes.
      slots$shapes[lengths(slots$shapes) == 0] <- list(numeric())
      check_subclass_slots(slots, classes[rows[1]])
      assemble_models(slots, classes[rows[1]])
    })
  }
  attach_qtl_columns(models, columns)
}

# Prefixes a validation error with the number and the gene of the model, which is one of `rows`.
with_model_context <- function(rows, genes, code) {
  tryCatch(code, FIT_error = function(error) {
    row <- rows[c(error$model_index, 1)[1]]
    if (!is.character(genes[[row]])) genes[[row]] <- NA
    abort("model", "Model {row} ({format_values(genes[[row]])}) is corrupt.
                    {conditionMessage(error)}")
  })
}

# Checks the types of the slots that `class` adds to FIT_model.
check_subclass_slots <- function(slots, class) {
  slot_types <- methods::getSlots(class)
  for (name in setdiff(names(slot_types), methods::slotNames("FIT_model"))) {
    values <- slots[[name]]
    group_id <- vctrs::vec_group_id(lapply(values, base::class))
    is_valid <- vapply(values[!duplicated(group_id)], methods::is, NA, slot_types[[name]])
    check_each(is_valid[group_id], values, name, paste("a", slot_types[[name]]))
  }
}
