# Rscript make.R, in this folder. Simulated inputs and the outputs of sva::ComBat.
suppressMessages({library(sva); library(jsonlite)})
set.seed(1)
simulate <- function(sizes, genes = 16) {
  batch <- rep(seq_along(sizes), sizes)
  effect <- function(sd) matrix(rnorm(genes * length(sizes), sd = sd), genes)[, batch]
  values <- 7 + rnorm(genes) + effect(1) + exp(effect(0.3)) * matrix(rnorm(genes * length(batch)), genes)
  list(values = round(values, 3), batch = batch)
}
case <- function(sizes, reference = NULL, covariates = FALSE, constant = FALSE) {
  data <- simulate(sizes)
  n <- length(data$batch)
  if (constant) {
    data$values[2, data$batch == 2] <- 0.1
    data$values[5, ] <- 3
  }
  design <- if (covariates) cbind(1, rep(0:1, length.out = n), round(rnorm(n), 2))
  adjusted <- ComBat(data$values, data$batch, mod = design, ref.batch = reference)
  list(values = t(data$values), batch = data$batch, reference = reference, covariates = design, adjusted = t(adjusted))
}
cases <- list(
  plain = case(c(6, 4, 5)),
  reference = case(c(8, 5), reference = 1),
  covariates = case(c(6, 4, 5), covariates = TRUE),
  reference_and_covariates = case(c(5, 7, 4), reference = 2, covariates = TRUE),
  constant_genes = case(c(6, 5), constant = TRUE),
  constant_genes_and_covariates = case(c(6, 5), reference = 1, covariates = TRUE, constant = TRUE),
  batch_of_one = case(c(6, 1, 4)),
  batch_of_one_and_reference = case(c(7, 1), reference = 1)
)
versions <- list(R = R.version.string, sva = format(packageVersion("sva")))
write_json(list(versions = versions, cases = cases), "expected.json", digits = 10, auto_unbox = TRUE, null = "null")
