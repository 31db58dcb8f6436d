# Headless Chromium, driven through chromedriver by the WebDriver protocol.

# A function that sends a command to a new browser session, which ends with the frame `env`.
local_browser <- function(download_directory = tempdir(), env = parent.frame()) {
  programs <- Sys.which(c("chromium", "chromedriver"))
  skip_if_not(all(nzchar(programs)), "chromium and chromedriver are not on the PATH")
  skip_if_not_installed("curl")
  skip_if_not_installed("processx")
  # Chromium makes a socket there, whose path may have only about 100 characters.
  temp_directory <- withr::local_tempdir(tmpdir = "/tmp", .local_envir = env)
  driver <- processx::process$new(
    programs[["chromedriver"]], "--port=0", stdout = "|", cleanup_tree = TRUE,
    env = c("current", TMPDIR = temp_directory, HOME = temp_directory)
  )
  withr::defer(driver$kill_tree(), env)
  output <- ""
  wait_until(function() {
    output <<- paste0(output, driver$read_output())
    grepl("successfully on port \\d+[.]", output)
  })
  url <- sprintf("http://127.0.0.1:%s/session", sub(".*on port (\\d+)[.].*", "\\1", output))
  session <- send_webdriver_command(url, list(capabilities = list(alwaysMatch = list(
    "goog:loggingPrefs" = list(browser = "ALL", performance = "ALL"),
    "goog:chromeOptions" = list(
      binary = programs[["chromium"]],
      args = list_chromium_flags(file.path(temp_directory, "profile")),
      prefs = list(download.default_directory = download_directory)
    )
  ))))
  url <- paste(url, session$sessionId, sep = "/")
  withr::defer(send_webdriver_command(url, method = "DELETE"), env)
  function(command, ...) send_webdriver_command(paste(url, command, sep = "/"), list(...))
}

list_chromium_flags <- function(profile_directory) {
  c(
    "--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
    "--disable-background-networking", "--disable-component-update", "--disable-dev-shm-usage",
    "--window-size=1280,900", paste0("--user-data-dir=", profile_directory),
    # Chromium does not start as root with its sandbox.
    if (Sys.info()[["effective_user"]] == "root") "--no-sandbox"
  )
}

send_webdriver_command <- function(url, parameters = list(), method = "POST") {
  body <- if (length(parameters)) jsonlite::toJSON(parameters, auto_unbox = TRUE) else "{}"
  handle <- curl::new_handle(
    customrequest = method, postfields = enc2utf8(as.character(body)), noproxy = "*", timeout = 120
  )
  response <- curl::curl_fetch_memory(url, handle)
  value <- jsonlite::fromJSON(declare_utf8(rawToChar(response$content)))[["value"]]
  if (response$status_code != 200) stop("WebDriver: ", value[["message"]])
  value
}

# `timeout` is in seconds.
wait_until <- function(is_ready, timeout = 60) {
  deadline <- Sys.time() + timeout
  while (!is_ready()) {
    if (Sys.time() > deadline) stop("The condition was not met within ", timeout, " seconds.")
    Sys.sleep(0.05)
  }
}

open_page <- function(browser, path) browser("url", url = paste0("file://", normalizePath(path)))

evaluate_script <- function(browser, expression) {
  browser("execute/sync", script = paste("return", expression), args = list())
}

# `action` is "click", "clear", or "value" with the `text` to type.
act_on_element <- function(browser, selector, action, ...) {
  element <- browser("element", using = "css selector", value = selector)
  browser(paste("element", element[[1]], action, sep = "/"), ...)
}

get_element_texts <- function(browser, selector) {
  script <- "Array.from(document.querySelectorAll('%s'), (element) => element.textContent)"
  as.character(evaluate_script(browser, sprintf(script, selector)))
}

# The addresses that the page at `path` has requested, its own included.
list_requested_urls <- function(browser, path) {
  events <- lapply(browser("se/log", type = "performance")$message, jsonlite::parse_json)
  requests <- lapply(events, function(event) {
    parameters <- event$message$params
    is_request <- event$message$method == "Network.requestWillBeSent"
    if (is_request && endsWith(parameters$documentURL, basename(path))) parameters$request$url
  })
  unlist(requests)
}
