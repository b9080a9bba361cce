# Rscript make.R, in this folder. Simulated inputs and the outputs of the survival package.
library(survival)
library(jsonlite)
set.seed(1)
case <- function(n, digits = 3, zeros = 0, censored = 0.3, group_without_event = FALSE) {
  group <- rep(0:1, length.out = n)
  score <- round(rnorm(n), 1)
  time <- round(rexp(n, exp(0.6 * score - 0.5 * group)) * 4, digits)
  time[seq_len(zeros)] <- 0
  event <- as.numeric(runif(n) >= censored)
  if (group_without_event) event[group == 1] <- 0
  outcome <- Surv(time, event)
  curve <- survfit(outcome ~ 1)
  cox <- function(formula) {
    fit <- suppressWarnings(coxph(formula))
    list(coefficient = I(unname(coef(fit))), error = I(unname(sqrt(diag(vcov(fit))))), log_likelihood = fit$loglik)
  }
  list(
    time = time, event = event, group = group, score = score,
    curve = list(
      time = curve$time, at_risk = curve$n.risk, censored = curve$n.censor,
      survival = curve$surv, low = curve$lower, high = curve$upper
    ),
    median = unname(summary(curve)$table["median"]),
    log_rank = pchisq(survdiff(outcome ~ group)$chisq, 1, lower.tail = FALSE),
    concordance = concordance(outcome ~ score, reverse = TRUE)$concordance,
    cox_score = cox(outcome ~ score), cox_group = cox(outcome ~ group), cox_interaction = cox(outcome ~ score * group)
  )
}
cases <- list(
  plain = case(40),
  ties = case(50, digits = 0),
  zero_times = case(30, digits = 1, zeros = 4),
  uncensored = case(20, censored = 0),
  median_not_reached = case(40, censored = 0.85),
  group_without_event = case(24, digits = 0, group_without_event = TRUE)
)
versions <- list(R = R.version.string, survival = format(packageVersion("survival")))
write_json(list(versions = versions, cases = cases), "expected.json", digits = 12, auto_unbox = TRUE, na = "null")
