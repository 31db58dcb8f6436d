# Evaluates weather responses in the engine.

# A vector for each response: its value at each sample, or NA if its window lacks weather.
# `responses` has their `env`, `sign`, `params`, and a column of mean and SD in `standardisers`.
evaluate_responses <- function(responses, aligned, time.step, threads = NULL) {
  wait_for_job(start_response_evaluation(list(
    responses = list(
      factor = match(responses$env, names(aligned$series)), sign = responses$sign,
      params = responses$params, factor_standardisers = responses$standardisers
    ),
    time_points = pack_time_points(aligned), weather = pack_weather(aligned, time.step),
    threads = resolve_thread_count(threads)
  )))
}
