# Simulated inputs, with what princurve and smooth.spline make of them. Run in this folder: Rscript make.R
library(princurve)
set.seed(1)

bend <- function(samples, dimensions) {
  place <- runif(samples, -1, 1)
  points <- matrix(rnorm(samples * dimensions), samples)
  points[, 1] <- points[, 1] + 4 * place
  points[, 2] <- points[, 2] + 3 * place^2
  points <- round(points, 3)
  start <- round(rbind(colMeans(points[place < 0, ]), colMeans(points[place > 0, ])), 3)
  fit <- principal_curve(points, start = start, thresh = 5e-4, maxit = 200)
  list(points = points, start = start, positions = unname(fit$lambda / max(fit$lambda)), distance = fit$dist)
}

wave <- function(samples, digits) {
  t <- sort(round(runif(samples, 0, 7), digits))
  y <- round(sin(t) + rnorm(samples, sd = 0.3), 3)
  list(t = t, y = y, fitted = predict(smooth.spline(t, y, df = 5), t)$y)
}

frozen <- list(
  versions = list(R = as.character(getRversion()), princurve = as.character(packageVersion("princurve"))),
  curves = list(bend(20, 3), bend(50, 4), bend(90, 8), bend(220, 3)),
  splines = list(wave(8, 4), wave(50, 5), wave(76, 5), wave(120, 1), wave(260, 4))
)
jsonlite::write_json(frozen, "expected.json", digits = 12, auto_unbox = TRUE)
