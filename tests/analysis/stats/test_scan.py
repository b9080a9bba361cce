import numpy as np
import pandas as pd
import pytest

from analysis.stats.logistic import logistic
from analysis.stats.scan import cox_scan, logistic_scan
from analysis.stats.strata import centre_within
from analysis.stats.survival import cox
from tests.science_data import frozen_cases

CASES = frozen_cases("patients")
DATA = pd.DataFrame(CASES["studies_with_ties"]["data"])
KINDS = {"cox": (cox_scan, cox, ["time", "event"]), "logistic": (logistic_scan, logistic, ["responder"])}


@pytest.fixture(params=KINDS)
def kind(request):
    return request.param


def scan(kind, values, data=DATA):
    return KINDS[kind][0](*data[KINDS[kind][2]].to_numpy().T, values, data["study"])


@pytest.mark.parametrize("name", CASES)
def test_scans_match_r(name, kind):
    data = pd.DataFrame(CASES[name]["data"])
    found = scan(kind, data[["marker", "rival", "skewed"]].to_numpy(), data)
    np.testing.assert_allclose(
        [found.coefficient, found.standard_error, found.p], CASES[name]["scans"][kind], atol=1e-6
    )


def test_awkward_genes_match_single_fits(kind):
    rng = np.random.default_rng(0)
    values = rng.normal(size=(len(DATA), 140)) ** rng.choice([1, 3, 7], 140)
    values[:, 130] = (DATA["event"] == 0) & (DATA["responder"] == 1)
    values[:, 131], values[:, 132] = 0.1, DATA["study"] / 10
    found = scan(kind, values)
    assert np.isinf(found.coefficient[130])
    assert np.flatnonzero(np.isnan(found.p)).tolist() == [131, 132]
    _, fit, outcome = KINDS[kind]
    for gene in range(100, 131):
        x = centre_within(values[:, gene], DATA["study"])
        one = fit(*DATA[outcome].to_numpy().T, x / x.std(ddof=3), DATA["study"])
        expected = np.r_[one.coefficient, one.standard_error]
        np.testing.assert_allclose(
            [found.coefficient[gene], found.standard_error[gene]], expected, rtol=1e-5, atol=1e-6
        )


def test_a_gap_counts_as_the_mean_of_its_study(kind):
    filled = DATA["age"].fillna(DATA.groupby("study")["age"].transform("mean"))
    values = np.c_[DATA["age"], filled, np.full(len(DATA), np.nan)]
    found = scan(kind, values)
    assert found.p[0] == pytest.approx(found.p[1])
    assert np.isnan(found.p[2])
    assert np.isnan(values[:, 0]).sum() == 5


def test_an_endpoint_that_never_happens_gives_no_p(kind):
    assert np.isnan(scan(kind, DATA[["marker"]].to_numpy(), DATA.assign(event=0, responder=0)).p).all()
