# Freezes pls::plsr on simulated data. Run in this folder: Rscript make.R
library(pls)
set.seed(1)

case <- function(lines, genes, components) {
  factors <- matrix(rnorm((lines + 12) * 3), ncol = 3)
  x <- round(7 + factors %*% matrix(rnorm(3 * genes), 3) + rnorm((lines + 12) * genes), 2)
  y <- round(drop(factors %*% c(1, -0.5, 0.2)) + rnorm(lines + 12), 2)
  train <- seq_len(lines)
  fit <- plsr(y ~ x, ncomp = components, data = list(x = x[train, ], y = y[train]))
  list(
    x = x, y = y, lines = lines, components = components,
    coefficients = unname(drop(coef(fit))),
    loadings = unname(unclass(loadings(fit))[, , drop = FALSE]),
    predictions = unname(drop(predict(fit, x, ncomp = components)))
  )
}

frozen <- list(
  versions = list(R = as.character(getRversion()), pls = as.character(packageVersion("pls"))),
  cases = list(wide = case(20, 45, 2), tall = case(40, 6, 2), one = case(15, 20, 1), four = case(25, 30, 4))
)
jsonlite::write_json(frozen, "pls.json", digits = NA, auto_unbox = TRUE)
