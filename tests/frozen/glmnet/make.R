# Simulated inputs, with what cv.glmnet makes of them at a tight threshold. Run in this folder: Rscript make.R
suppressMessages(library(glmnet))
set.seed(1)

problem <- function(samples, features, folds, alphas) {
  y <- rep(c(0, 1, 1, 0, 1), length.out = samples)
  x <- matrix(rnorm(samples * features), samples) + rnorm(samples)
  x[, 1:4] <- x[, 1:4] + y
  x[, 5] <- 0.1
  x <- round(x, 2)
  fits <- lapply(alphas, function(alpha) {
    cv <- suppressWarnings(cv.glmnet(x, y, family = "binomial", alpha = alpha, foldid = folds, thresh = 1e-16))
    steps <- round(seq(1, length(cv$lambda), length.out = 5))
    list(
      alpha = alpha, lambdas = cv$lambda, deviance = cv$cvm, standard_error = cv$cvsd,
      lambda_min = cv$lambda.min, lambda_1se = cv$lambda.1se,
      steps = steps - 1, coefficients = unname(t(as.matrix(coef(cv$glmnet.fit)))[steps, ])
    )
  })
  list(x = x, y = y, folds = folds, fits = fits)
}

frozen <- list(
  versions = list(R = as.character(getRversion()), glmnet = as.character(packageVersion("glmnet"))),
  problems = list(
    wide = problem(40, 60, rep(1:4, c(6, 8, 11, 15)), c(0, 0.5, 0.96, 1)),
    tall = problem(80, 8, rep(1:5, 16), c(0.2, 1)),
    leave_one_out = problem(24, 30, 1:24, 0.7)
  )
)
jsonlite::write_json(frozen, "expected.json", digits = 10, auto_unbox = TRUE)
