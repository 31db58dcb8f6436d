# Size limits that several layers enforce.

max_weather_rows <- 2e7

max_time_step <- 7 * 24 * 60

max_genotype_count <- 200
