import json

import numpy as np
import pytest
from scipy.special import expit

from analysis.stats.elastic_net import Observations, Penalty, cross_validate, fit_path
from analysis.stats.survival import cox
from tests.science_data import FROZEN_FOLDER

PROBLEMS = {
    name: problem
    for file in ("expected", "families")
    for name, problem in json.loads((FROZEN_FOLDER / f"glmnet/{file}.json").read_text())["problems"].items()
}
CASES = [
    pytest.param(problem, fit, id=f"{name}-{fit['alpha']}")
    for name, problem in PROBLEMS.items()
    for fit in problem["fits"]
]


def validated(problem, fit, **penalty):
    columns = (np.array(problem[key]) if key in problem else None for key in ("y", "time", "strata"))
    observed = Observations(problem.get("family", "logistic"), *columns)
    lambdas = np.array(fit["lambdas"]) if fit.get("given") else None
    penalty = Penalty(fit["alpha"], problem.get("free", 0), lambdas=lambdas, **penalty)
    return cross_validate(np.array(problem["x"]), observed, np.array(problem["folds"]), penalty)


@pytest.mark.parametrize(("problem", "expected"), CASES)
def test_path_and_cross_validation_agree_with_glmnet(problem, expected):
    found = validated(problem, expected, tolerance=1e-20)
    path, is_cox = found.path, "time" in problem
    np.testing.assert_allclose(path.lambdas, expected["lambdas"], rtol=1e-6)
    coefficients = np.column_stack([path.intercepts, path.coefficients])[expected["steps"], int(is_cox) :]
    margin = {"atol": 1e-4 if is_cox else 1e-5, "rtol": 0}
    np.testing.assert_allclose(coefficients, expected["coefficients"], **margin)
    np.testing.assert_allclose(found.deviance, expected["deviance"], **margin)
    np.testing.assert_allclose(found.standard_error, expected["standard_error"], **margin)
    if "lambda_min" in expected:
        assert path.lambdas[found.step("min")] == pytest.approx(expected["lambda_min"])
        assert path.lambdas[found.step("1se")] == pytest.approx(expected["lambda_1se"])


@pytest.mark.parametrize(("problem", "expected"), CASES)
def test_default_tolerance_finds_nearly_the_least_deviance(problem, expected):
    assert validated(problem, expected).deviance.min() == pytest.approx(min(expected["deviance"]), rel=1e-3)


@pytest.mark.parametrize("seed", range(12))
def test_every_solution_meets_the_optimality_conditions(seed):
    rng = np.random.default_rng(seed)
    samples, features, alpha = rng.integers(8, 70), rng.integers(3, 120), rng.choice([0.02, 0.4, 1.0])
    y = (np.arange(samples) % 3 == 0).astype(float)
    x = rng.normal(size=(samples, features)) + 3 * rng.normal(size=(samples, 1)) + rng.uniform(0, 9) * y[:, None]
    x[:, 1] = x[:, 0]  # two gene sets with the same genes
    path = fit_path(x, Observations("logistic", y), Penalty(alpha, tolerance=1e-16))

    assert len(path.lambdas) > 40
    residuals = y[:, None] - expit(path.predict(x, path.lambdas))
    beta, lambdas = path.coefficients * x.std(axis=0), path.lambdas[:, None]
    slope = residuals.T @ ((x - x.mean(axis=0)) / x.std(axis=0)) / samples - lambdas * (1 - alpha) * beta
    gap = np.where(beta != 0, abs(slope - lambdas * alpha * np.sign(beta)), abs(slope) - lambdas * alpha)
    assert gap.max() < 1e-7
    assert abs(residuals.mean(axis=0)).max() < 1e-7


def test_constant_features_give_the_share_of_the_class():
    y = np.array([0.0, 0, 0, 1] * 3)
    path = fit_path(np.full((12, 3), 0.1), Observations("logistic", y), Penalty(0.5))
    np.testing.assert_allclose(expit(path.predict(np.ones((1, 3)), np.array([1.0, 0.0]))), 0.25)


@pytest.mark.parametrize("family", ["gaussian", "logistic"])
def test_strata_are_free_intercepts(family):
    rng = np.random.default_rng(1)
    x, strata = rng.normal(size=(60, 10)), np.arange(60) % 3
    y = (x[:, 0] + strata + rng.normal(size=60) > 1).astype(float)
    stratified = fit_path(x, Observations(family, y, strata=strata), Penalty(0.5, steps=10, tolerance=1e-18))
    penalty = Penalty(0.5, free=2, lambdas=stratified.lambdas, tolerance=1e-18)
    by_hand = fit_path(np.column_stack([strata == 1, strata == 2, x]), Observations(family, y), penalty)
    np.testing.assert_allclose(stratified.coefficients, by_hand.coefficients[:, 2:], atol=1e-6)


def test_free_features_alone_are_a_cox_regression():
    rng = np.random.default_rng(2)
    x, event, strata = rng.normal(size=(80, 2)), rng.random(80) < 0.7, np.arange(80) % 2
    time = rng.exponential(np.exp(-x[:, 0]))
    path = fit_path(x, Observations("cox", event, time, strata), Penalty(1, 2, lambdas=np.ones(1), tolerance=1e-18))
    np.testing.assert_allclose(path.coefficients[0], cox(time, event, x, strata).coefficient, atol=1e-6)
