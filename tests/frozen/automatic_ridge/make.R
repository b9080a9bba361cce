# Rscript make.R, in this folder. Simulated inputs and the outputs of ridge::linearRidge.
library(ridge)
set.seed(1)
n <- 24
x <- round(matrix(rnorm(n * 3), n) %*% matrix(rnorm(3 * 40), 3) + matrix(rnorm(n * 40), n), 2)
y <- round(x[, 1] - x[, 2] + rnorm(n), 2)
fit <- linearRidge(y ~ x)
write.csv(data.frame(y, x), "input.csv", row.names = FALSE)
expected <- c(components = fit$chosen.nPCs, penalty = fit$lambda[fit$chosen.nPCs], coef(fit))
write.csv(data.frame(value = expected), "expected.csv")
writeLines(c(R.version.string, paste("ridge", packageVersion("ridge"))), "versions.txt")
