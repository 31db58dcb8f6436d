# `weather` as it is and 2 degrees warmer.
make_test_scenarios <- function(weather) {
  list(observed = weather, warmer = replace(weather, "temperature", list(weather$temperature + 2)))
}
