# Freezes ridge::linearRidge on 200 random subsets of simulated data. Run in this folder: Rscript make.R
library(ridge)
set.seed(2017)
lines <- 48; genes <- 400; patients <- 4
factors <- matrix(rnorm((lines + patients) * 5), ncol = 5)
x <- 7 + factors %*% matrix(rnorm(5 * genes, sd = 0.4), 5) + matrix(rnorm((lines + patients) * genes), ncol = genes)
x <- round(x, 1)
y <- round(factors[1:lines, 1] - 0.5 * factors[1:lines, 2] + rnorm(lines), 3)
new <- x[lines + 1:patients, ]

flags <- function(chosen, total) paste(as.integer(seq_len(total) %in% chosen), collapse = "")
fits <- do.call(rbind, lapply(1:200, function(i) {
  rows <- sort(sample(lines, 30)); columns <- sort(sample(genes, 300))
  fit <- linearRidge(y ~ ., data.frame(y = y[rows], x[rows, columns]))
  predicted <- predict(fit, data.frame(rbind(new[, columns], x[rows[1], columns])))
  data.frame(lines = flags(rows, lines), genes = flags(columns, genes), components = fit$chosen.nPCs,
             penalty = signif(fit$lambda[fit$chosen.nPCs], 11), predicted = t(signif(unname(predicted), 11)))
}))
write.csv(fits, gzfile("fits.csv.gz"), row.names = FALSE)
write.csv(data.frame(y = c(y, rep(NA, patients)), x), gzfile("data.csv.gz"), row.names = FALSE)
writeLines(c(R.version.string, paste("ridge", packageVersion("ridge"))), "versions.txt")
