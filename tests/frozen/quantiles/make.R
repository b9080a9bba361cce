# Rscript make.R, in this folder. Simulated inputs and the outputs of preprocessCore.
library(preprocessCore)
library(jsonlite)
set.seed(1)
case <- function(genes, target_length, digits = 3, gaps = 0) {
  values <- matrix(round(rnorm(genes * 4), digits), genes)
  values[sample(length(values), gaps)] <- NA
  target <- round(rexp(target_length), 3)
  list(values = t(values), target = target, normalised = t(normalize.quantiles.use.target(values, target)))
}
cases <- list(
  plain = case(20, 20),
  ties = case(20, 20, digits = 0),
  longer_target = case(20, 33, digits = 1),
  shorter_target = case(20, 11),
  gaps = case(20, 20, digits = 1, gaps = 7)
)
versions <- list(R = R.version.string, preprocessCore = format(packageVersion("preprocessCore")))
write_json(list(versions = versions, cases = cases), "expected.json", digits = 12, auto_unbox = TRUE, na = "null")
