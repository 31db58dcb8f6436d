# An axis of time that leaves out the gaps between rounds of sampling. Its unit is a day.

# In minutes. Samples that are further apart belong to different rounds.
max_round_gap <- 720

# In days. On a longer axis, a day of a 7-inch plot is under 5 mm wide, too narrow for its course.
max_round_axis_length <- 28

# Samples timed in another zone than the weather get its hours, as they do in prediction.
shift_to_weather_zone <- function(attribute, weather) {
  samples <- attribute$data
  offset_minutes <- align_minute_of_day(attribute, weather) - get_minute_of_day(samples)
  whole_days <- round(offset_minutes / minutes_per_day)
  samples$min <- samples$min + offset_minutes - minutes_per_day * whole_days
  samples
}

# Lays segments of time end to end: each round, or for a calendar axis each site's season.
#   samples      the position `x` of each, its `genotype`, its `segment`, its `minute` on the time
#                axis of its site, and the `run` of samples that a line may join
#   segments     the `start` and the `end` of each in those minutes, and the `x` of its start
#   breaks       the positions to label, named by their labels
#   is_calendar
lay_out_time_axis <- function(samples) {
  clock <- get_minute_of_day(samples)
  sites <- get_sample_sites(samples)
  dates <- as.double(get_sample_dates(samples))
  midnight <- samples$time - clock
  day <- round((midnight - stats::ave(midnight, sites, FUN = min)) / minutes_per_day)
  minute <- day * minutes_per_day + clock
  first_days <- stats::ave(if (anyNA(dates)) midnight else dates, sites, FUN = min)
  site <- data.table::frankv(list(first_days, sites), ties.method = "dense")
  sorted <- order(site, minute)
  is_new_round <- c(TRUE, diff(site[sorted]) != 0 | diff(minute[sorted]) > max_round_gap)
  round <- cumsum(is_new_round)[order(sorted)]

  segments <- make_segments(minute, round, margin = 150)
  has_daily_course <- mean(tapply(minute, round, function(x) diff(range(x))) > 0) >= 0.5
  is_calendar <- !has_daily_course || max(get_segment_days(segments)) > max_round_axis_length
  segment <- if (is_calendar) site else round
  if (is_calendar) segments <- make_segments(minute, site, max(diff(range(minute)) / 50, 150))
  x <- to_position(segments, segment, minute)
  list(
    samples = data.frame(
      x, genotype = factor(samples$type), segment, minute,
      run = if (has_daily_course) round else site
    ),
    segments = segments, is_calendar = is_calendar,
    breaks = choose_date_breaks(samples, x, segments, segment, day)
  )
}

make_segments <- function(minute, segment, margin) {
  start <- c(tapply(minute, segment, min)) - margin
  end <- c(tapply(minute, segment, max)) + margin
  data.frame(start, end, x = (cumsum(end - start) - (end - start)) / minutes_per_day)
}

get_segment_days <- function(segments) (segments$end - segments$start) / minutes_per_day

# The `rows` of `attribute` in as many evenly spaced rounds as can show their daily course, and a
# `caption` if those are not all.
select_legible_samples <- function(attribute, weather) {
  axis <- lay_out_time_axis(shift_to_weather_zone(attribute, weather))
  days <- get_segment_days(axis$segments)
  count <- floor(max_round_axis_length / mean(days))
  if (axis$is_calendar || count >= length(days)) return(list(rows = seq_len(nrow(axis$samples))))
  list(
    rows = which(axis$samples$segment %in% spread_indices(length(days), count)),
    caption = sprintf("%d of the %d rounds, evenly spaced.", count, length(days))
  )
}

# For each sample of `axis`, the rank of its position. Beyond `max_count` positions, neighbours
# share a rank, within their segment unless the segments alone are too many.
pool_axis_samples <- function(axis, max_count) {
  ranks <- data.table::frankv(axis$samples$x, ties.method = "dense")
  if (max(ranks) <= max_count) return(ranks)
  segment_count <- nrow(axis$segments)
  if (segment_count > max_count / 2) return(ceiling(ranks * max_count / max(ranks)))
  bins <- ceiling(ranks * (max_count - segment_count) / max(ranks))
  data.table::frankv(list(axis$samples$segment, bins), ties.method = "dense")
}

to_position <- function(segments, segment, minute) {
  segments$x[segment] + (minute - segments$start[segment]) / minutes_per_day
}

# A break in the middle of each day's samples, or of a segment that is too short for several. They
# are thinned to a readable distance.
choose_date_breaks <- function(samples, x, segments, segment, day) {
  lengths <- get_segment_days(segments)
  group <- data.table::frankv(list(segment, day * (lengths[segment] > 2)), ties.method = "dense")
  positions <- c(tapply(x, group, function(x) mean(range(x))))
  sorted <- order(x)
  labels <- format_date_labels(samples[sorted[!duplicated(group[sorted])], ])
  is_shown <- !duplicated(Reduce(accumulate = TRUE, x = positions, function(last, position) {
    if (position - last >= sum(lengths) / 10) position else last
  }))
  stats::setNames(positions, labels)[is_shown]
}

format_date_labels <- function(samples) {
  dates <- as.POSIXlt(get_sample_dates(samples))
  years <- if (length(unique(dates$year)) > 1) paste0("\n", dates$year + 1900)
  labels <- if (anyNA(dates)) {
    paste("Day", round((samples$time - get_minute_of_day(samples)) / minutes_per_day) + 1)
  } else {
    paste0(dates$mday, " ", month.abb[dates$mon + 1], years)
  }
  site <- get_sample_sites(samples)
  if (any(site != site[1])) paste(labels, site, sep = "\n") else labels
}

make_time_axis_layers <- function(axis, night) {
  title <- if (nrow(axis$segments) > 1) "Rounds of sampling (nights shaded)" else "Nights shaded"
  list(
    if (!axis$is_calendar) make_night_layer(axis$segments, night),
    ggplot2::geom_vline(xintercept = axis$segments$x[-1], colour = "grey45", linewidth = 0.25),
    ggplot2::scale_x_continuous(
      if (!axis$is_calendar) title, breaks = unname(axis$breaks), labels = names(axis$breaks),
      expand = c(0.005, 0)
    )
  )
}

check_night <- function(night) {
  if (!is.numeric(night) || length(night) != 2 || !isTRUE(all(night >= 0 & night <= 24))) {
    abort_invalid_argument(night, "night", "two hours of the day")
  }
}

make_night_layer <- function(segments, night) {
  ggplot2::geom_rect(
    ggplot2::aes(xmin = .data$dusk, xmax = .data$dawn, ymin = -Inf, ymax = Inf),
    place_nights(segments, night), fill = plot_colours[["pale"]], inherit.aes = FALSE
  )
}

# The positions of each `dusk` and `dawn` within `segments`.
place_nights <- function(segments, night) {
  first_days <- segments$start %/% minutes_per_day - 1
  day_counts <- segments$end %/% minutes_per_day - first_days + 1
  segment <- rep(seq_along(day_counts), day_counts)
  dusk <- sequence(day_counts, first_days) * minutes_per_day + 60 * night[1]
  clamp_position <- function(minute) {
    to_position(
      segments, segment, pmin(pmax(minute, segments$start[segment]), segments$end[segment])
    )
  }
  nights <- data.frame(
    dusk = clamp_position(dusk), dawn = clamp_position(dusk + 60 * diff(night) %% 24)
  )
  nights[nights$dawn > nights$dusk, ]
}

# The readings `y` of the factor `env` in each segment of `axis`, at their positions `x`. A calendar
# axis cannot resolve the daily cycle, so it gets each day's mean, `minimum` and `maximum`.
place_readings <- function(axis, aligned, env = 1) {
  series <- aligned$series[[env]]
  step <- aligned$data.step
  place_segment <- function(anchor) {
    sample <- axis$samples[anchor, ]
    limits <- axis$segments[sample$segment, ]
    row_start <- sample$minute - sample$minute %% step
    offsets <- seq(ceiling((limits$start - row_start) / step), (limits$end - row_start) %/% step)
    rows <- aligned$row[anchor] + offsets
    site_indices <- findInterval(c(aligned$row[anchor], rows), aligned$first.rows)
    values <- series[replace(rows + 1, rows < 0 | site_indices[-1] != site_indices[1], NA)]
    minutes <- row_start + step * offsets
    x <- to_position(axis$segments, sample$segment, minutes)
    readings <- if (axis$is_calendar) {
      summarise_daily_readings(x, values, minutes %/% minutes_per_day)
    } else {
      stats::setNames(thin_weather_series(x, values), c("x", "y"))
    }
    data.frame(readings, segment = sample$segment)
  }
  covered <- which(aligned$row >= 0)
  do.call(rbind, lapply(covered[!duplicated(axis$samples$segment[covered])], place_segment))
}

summarise_daily_readings <- function(x, values, days) {
  summarise_days <- function(values, f) unname(c(tapply(values, days, f)))
  ranges <- vapply(unname(split(values, days)), compute_range, numeric(2))
  ranges[is.infinite(ranges)] <- NA
  data.frame(
    x = summarise_days(x, mean), y = summarise_days(values, function(x) mean(x, na.rm = TRUE)),
    minimum = ranges[1, ], maximum = ranges[2, ]
  )
}

# Draws the `readings` of place_readings() in the facet `panel`.
make_reading_layers <- function(readings, panel) {
  readings$panel <- rep(panel, nrow(readings))
  list(
    if ("minimum" %in% names(readings)) {
      ggplot2::geom_ribbon(
        ggplot2::aes(ymin = .data$minimum, ymax = .data$maximum, group = .data$segment), readings,
        fill = plot_colours[["blue"]], alpha = 0.25
      )
    },
    ggplot2::geom_path(
      ggplot2::aes(group = .data$segment), readings, colour = plot_colours[["blue"]],
      linewidth = 0.35, na.rm = TRUE
    )
  )
}

# For panels that are stacked over one time axis, with their titles on the left.
theme_time_panels <- function() {
  theme_fit() +
    ggplot2::theme(
      panel.grid.major.x = ggplot2::element_blank(), strip.placement = "outside",
      panel.spacing = ggplot2::unit(0.6, "lines"),
      strip.text.y.left = ggplot2::element_text(angle = 0, hjust = 1)
    )
}
