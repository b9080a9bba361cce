import numpy as np

from analysis.stats import regression
from analysis.stats.logistic import logistic
from analysis.stats.scan import logistic_scan
from analysis.stats.survival import cox


def test_separation_gives_an_infinite_coefficient_and_spares_the_others():
    rng = np.random.default_rng(0)
    score, group = rng.normal(size=60), np.arange(60) < 10
    positive = (rng.random(60) < 0.5) | group
    fit = logistic(positive, np.c_[score, group])
    assert fit.coefficient[1] == np.inf
    assert np.isnan(fit.standard_error[1])
    np.testing.assert_allclose(fit.coefficient[0], logistic(positive[~group], score[~group]).coefficient, atol=1e-6)
    assert logistic(score < 0, score).coefficient[0] == -np.inf


def test_a_fit_that_has_not_converged_gives_no_figure(monkeypatch):
    rng = np.random.default_rng(0)
    score = rng.normal(size=60)
    positive = rng.normal(score) > 0
    assert np.isfinite(logistic(positive, score).z).all()
    monkeypatch.setattr(regression, "MAX_NEWTON_STEPS", 2)
    assert np.isnan(logistic(positive, score).z).all()


def test_matched_pairs_give_the_conditional_odds_ratio():
    pair, positive = np.divmod(np.arange(200), 2)
    score = np.random.default_rng(0).normal(positive / 4)
    conditional = cox(np.ones(200), positive, score, pair)  # the same likelihood, with one event in each stratum
    fit = logistic(positive, score, pair)
    np.testing.assert_allclose(fit.coefficient, conditional.coefficient)
    np.testing.assert_allclose(fit.z, conditional.z, rtol=0.05)


def test_noise_in_many_small_strata_stays_at_chance():
    rng, stratum = np.random.default_rng(0), np.arange(150) // 3
    found = logistic_scan(rng.random(150) < 0.5, rng.normal(size=(150, 3000)), stratum)
    assert 0.035 < np.mean(found.p < 0.05) < 0.065


def test_one_class_or_a_repeated_covariate_gives_no_figure():
    score = np.random.default_rng(0).normal(size=30)
    assert np.isnan(logistic(np.ones(30), score).z).all()
    assert np.isnan(logistic(np.arange(30) % 2, np.c_[score, 2 * score]).coefficient).all()
