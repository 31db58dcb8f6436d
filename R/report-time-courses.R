# The data from which inst/report/report.js draws each gene's time course.

# Each value takes one byte, so these are 13 MB in base64.
max_time_course_values <- 1e7

# A figure cannot resolve more.
max_time_course_points <- 1000
max_weather_points <- 4000

# A value is stored as a level from 0 to this, between its gene's limits. The next level means NA.
max_quantisation_level <- 254

# A list of:
#   axis      its `length` in days, and its `breaks`, `nights` and `boundaries` between segments
#   points    the `x`, `line` and `genotype` index of each group of samples
#   genotypes their labels, if the groups are by genotype
#   isPooled  whether a group has several times
#   weather   for each of `envs`, the `x`, `y` and `segment` of its readings
#   limits    the `lower` and the `upper` limit of each gene's levels
#   levels    in base64: for each gene, the groups' observed means and then their fitted means
encode_time_courses <- function(models, data, envs, night, threads) {
  axis <- lay_out_time_axis(shift_to_weather_zone(data$attribute, data$weather))
  fitted <- prediction.matrix(models, data$attribute, data$weather, threads)
  max_count <- min(max_time_course_values / 2 / ncol(fitted), max_time_course_points)
  groups <- group_axis_samples(axis, max(floor(max_count), 2))
  observed <- data$expression[, colnames(fitted), drop = FALSE]
  means <- rbind(
    average_rows(observed, groups$index), average_rows(fitted, groups$index)
  )
  limits <- unname(apply(means, 2, compute_range))
  limits[is.infinite(limits)] <- 0
  steps <- pmax(limits[2, ] - limits[1, ], .Machine$double.eps) / max_quantisation_level
  levels <- round((means - rep(limits[1, ], each = nrow(means))) / rep(steps, each = nrow(means)))
  levels[is.na(levels)] <- max_quantisation_level + 1
  first_rows <- match(seq_len(max(groups$index)), groups$index)
  list(
    axis = list(
      length = jsonlite::unbox(sum(get_segment_days(axis$segments))),
      breaks = data.frame(x = unname(axis$breaks), label = names(axis$breaks)),
      nights = as.list(place_nights(axis$segments, night)[!axis$is_calendar, ]),
      boundaries = axis$segments$x[-1], isCalendar = jsonlite::unbox(axis$is_calendar)
    ),
    points = data.frame(
      x = c(average_rows(axis$samples$x, groups$index)),
      line = axis$samples$run[first_rows],
      genotype = as.integer(groups$genotype[first_rows]) - 1
    ),
    genotypes = levels(groups$genotype),
    isPooled = jsonlite::unbox(max(groups$index) < length(unique(axis$samples$x))),
    weather = lapply(stats::setNames(nm = envs), function(env) {
      readings <- place_readings(axis, data$aligned, env)
      readings[spread_indices(nrow(readings), min(nrow(readings), max_weather_points)), ]
    }),
    limits = list(lower = limits[1, ], upper = limits[2, ]),
    levels = jsonlite::unbox(encode_base64(as.raw(levels)))
  )
}

# Groups the samples of `axis` by position, and by genotype if that makes at most `max_count` groups
# of up to four genotypes. Returns each sample's group `index` and `genotype`.
group_axis_samples <- function(axis, max_count) {
  genotype <- droplevels(axis$samples$genotype)
  index <- data.table::frankv(list(genotype, axis$samples$x), ties.method = "dense")
  if (nlevels(genotype) %in% 2:4 && max(index) <= max_count) {
    return(list(index = index, genotype = genotype))
  }
  list(index = pool_axis_samples(axis, max_count), genotype = factor(character(length(index))))
}
