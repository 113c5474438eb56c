from fractions import Fraction

import numpy as np
import pytest
from random_boxes import least_found, objectives, random_problem
from support import XOR_X, XOR_Y, table

from gota import InputError, Network, Problem, solve
from gota.checker import verify
from gota.problem import Budget, Job, drive
from gota.proof import certify, check_certifiable
from gota.proof.boxes import upper_bound
from gota.proof.domain import finite_box
from gota.proof.finders import NoFinder
from gota.proof.floor import equal_inputs_floor
from gota.proof.parts import evaluations_per_second
from gota.proof.prover import Prover, general_strategy

RNG = np.random.default_rng(0)
X = RNG.normal(size=(12, 1))
Y = np.sin(2 * X[:, 0]) + 0.2 * RNG.normal(size=12)

PROBLEMS = {
    "relu": lambda: Problem(Network.mlp(1, [1], activation="relu"), X, Y, alpha=0.1),
    "deep": lambda: Problem(Network.mlp(1, [1, 1]), X, Y, alpha=0.5),
    "two outputs": lambda: Problem(Network.mlp(1, [1], 2), X, np.c_[Y, X**2], alpha=0.1),
    "weights and skip links": lambda: Problem(
        Network.mlp(1, [1], activation="relu", skip_connections=True),
        X,
        Y,
        alpha=0.3,
        sample_weight=np.arange(12) / 5,
    ),
    "two classes": lambda: Problem(
        Network.mlp(1, [1], activation="relu", output_activation="logistic"),
        X,
        Y > 0,
        alpha=0.2,
        loss="cross_entropy",
    ),
    "three classes": lambda: Problem(
        Network.mlp(1, [1], 3, output_activation="softmax"),
        X,
        np.eye(3)[np.digitize(Y, [-0.4, 0.4])],
        alpha=0.3,
        loss="cross_entropy",
    ),
    "tanh output": lambda: Problem(Network.mlp(1, [1], output_activation="tanh"), X, Y, alpha=0.1),
    "no hidden units": lambda: Problem(Network.mlp(1), X, Y, alpha=0.1),
}


def xor(hidden, unit="logistic", **options):
    network = Network.mlp(2, hidden, activation=unit, output_activation=unit)
    return Problem(network, XOR_X, XOR_Y, **{"bounds": 10.0, **options})


def prove_unaided(problem, start, cutoff, seconds=0.1, **options):
    """Try to prove `cutoff` by branching on weights, with nothing to improve the incumbent."""
    plan = general_strategy(problem, upper_bound(problem, start), NoFinder())
    prover = Prover(plan=plan, gap=0, abs_gap=(problem.value(start) - cutoff) / 0.995, **options)
    budget = Budget(max_work=seconds * evaluations_per_second(problem))
    with Job(n_jobs=1) as job:
        return drive(prover, problem, job, budget, start=start)


@pytest.mark.parametrize(("hidden", "minimum"), [([], 0.5), ([1], 0.333444)])
def test_xor_is_proved_unsolvable_from_any_start(hidden, minimum):
    problem = xor(hidden)
    result, certificate = certify(problem, np.ones(problem.size))
    assert certificate.status == result.status == "optimal"
    assert 0.999 * certificate.upper_bound <= certificate.lower_bound <= minimum
    assert certificate.upper_bound == pytest.approx(minimum, rel=1e-4)
    assert certificate.domain == "every weight and bias in [-10, 10]"


def test_rat42_closes_on_nists_certified_value():
    reach = np.array([1.0, 10.0, 200.0, 0.0])
    network = Network.mlp(1, [1], activation="logistic")
    problem = Problem(network, *table("nist_Rat42"), bounds=(-reach, reach))
    certificate = certify(problem, np.zeros(4))[1]
    assert certificate.status == "optimal"
    assert certificate.lower_bound <= 8.0565229338 / 2 <= certificate.upper_bound * (1 + 1e-9)


@pytest.mark.parametrize("name", PROBLEMS)
def test_all_real_weights_are_covered_and_the_proof_checks(name, tmp_path):
    problem = PROBLEMS[name]()
    result, certificate = certify(problem, np.zeros(problem.size), proof_path=tmp_path / "p")
    assert (certificate.status, certificate.domain) == ("optimal", "all real weights")
    assert (
        certificate.lower_bound
        <= solve(problem, "multistart", starts=12, max_work=20_000).objective
    )
    assert certificate.upper_bound == pytest.approx(problem.value(result.weights), rel=1e-9)
    rows = problem.given_rows
    assert (
        verify(tmp_path / "p", rows.X, rows.Y, rows.weight).lower_bound == certificate.lower_bound
    )


@pytest.mark.parametrize("name", PROBLEMS)
def test_a_value_just_above_the_minimum_is_never_proved(name):
    problem = PROBLEMS[name]()
    minimum = solve(problem, "multistart", starts=12, max_work=20_000).objective
    result = prove_unaided(problem, np.full(problem.size, 0.5), minimum * (1 + 1e-5), 0.25)
    assert result.status != "optimal"
    assert 0.9 * minimum < result.lower_bound <= minimum


def test_a_teachers_objective_is_never_exceeded():
    """This covers the symmetries and the shrinking of the domain, on random wirings."""
    rng, informative = np.random.default_rng(1), 0
    for _ in range(250):
        problem = random_problem(rng, max_rows=4, bounds=rng.choice([2.0, None]))
        if problem.size > 8 or not check_certifiable(problem):
            continue
        teacher = problem.clip(1.5 * rng.normal(size=problem.size))
        rows, order = problem.given_rows, rng.permutation(len(problem.given_rows))
        taught = Problem(
            problem.network,
            rows.X[order],
            problem.network.predict(teacher, rows.X)[order],
            loss=problem.loss,
            alpha=problem.alpha,
            bounds=problem.bounds,
        )
        best = solve(taught, "lm", start=teacher).weights if taught.has_gradient else teacher
        start, value = problem.clip(np.full(problem.size, -1.9)), taught.value(best)
        if taught.value(start) > 1.1 * value + 1e-3:
            bound = prove_unaided(taught, start, 1.001 * value + 1e-4, 0.03).lower_bound
            assert bound <= objectives(taught, best[None])[0]
            informative += bound > 0.9 * value > 0
    assert informative > 10


def test_the_finite_box_matches_networks_with_huge_biases():
    rng = np.random.default_rng(2)
    for _ in range(100):
        problem = random_problem(rng).replace(alpha=1.0)
        kinds = {layer.activation for layer in problem.network.layers[:-1]}
        if kinds & {"relu", "identity"} or problem.network.layers[-1].activation == "softmax":
            continue  # there the match also moves other biases
        weights = rng.normal(size=problem.size) * np.where(problem.network.is_connection, 1, 1e6)
        box = finite_box(problem, 0.5 * np.sum(problem.decay * weights**2))
        values = objectives(problem, np.array([weights, np.clip(weights, *box)]))
        assert values[1] <= values[0] * (1 + 1e-15) + 1e-15


@pytest.mark.parametrize("activation", ["tanh", "logistic", "relu"])
@pytest.mark.parametrize("bounds", [0.7, (-0.3, 1.1), (0.2, 0.9)])
def test_a_minimum_on_a_face_is_found_and_proved(activation, bounds, monkeypatch):
    monkeypatch.setattr("gota.proof.prover._PATIENCE_SECONDS", 0.05)
    network = Network.mlp(1, [1], activation=activation)
    problem = Problem(network, X, -3 * X[:, 0] - 2, alpha=0.01, bounds=bounds)
    result, certificate = certify(problem, np.zeros(4), effort=0.1)
    assert (problem.clip(result.weights) == result.weights).all()
    assert certificate.status == "optimal"
    ends = np.tile(problem.lower, (200, 1)), np.tile(problem.upper, (200, 1))
    assert certificate.lower_bound <= least_found(problem, *ends, np.random.default_rng(0)).min()


def test_a_logistic_unit_keeps_both_signs_in_a_box():
    x = np.linspace(-2, 2, 9)[:, None]
    network = Network.mlp(1, [1], activation="logistic")
    problem = Problem(network, x, -5 - 8 / (1 + np.exp(-4 * x[:, 0])), bounds=10.0)
    assert prove_unaided(problem, np.zeros(4), 0.01).lower_bound == 0


def test_a_perceptron_is_proved_to_miss_one_row_of_xor():
    certificate = certify(xor([], "step", bounds=1.0), np.zeros(3))[1]
    assert certificate.status == "optimal"
    assert certificate.upper_bound == pytest.approx(0.5)


def test_without_a_box_or_a_penalty_only_an_exact_fit_is_certified():
    problem = Problem(Network.mlp(1, [1]), X, 2 * np.tanh(X[:, 0]))
    assert not check_certifiable(problem)
    assert certify(problem, np.array([1.0, 0, 2, 0]))[1].status == "optimal"
    with pytest.raises(InputError, match="weight_bound"):
        certify(problem, np.zeros(4))


@pytest.mark.parametrize(
    ("problem", "message"),
    [
        (lambda: Problem(Network.mlp(1, [1], activation="sine"), X, Y), "activation sine"),
        (lambda: Problem(Network.mlp(1, [1]), X, Y, loss="min_max"), "not min_max"),
    ],
)
def test_what_has_no_bound_is_refused(problem, message):
    with pytest.raises(InputError, match=message):
        check_certifiable(problem())


@pytest.mark.parametrize("option", ["gap", "abs_gap", "effort", "max_memory"])
def test_bad_options_are_named(option):
    with pytest.raises(InputError, match=option):
        certify(xor([]), np.zeros(3), **{option: -1})


@pytest.mark.parametrize(
    ("output", "loss", "y", "floor"),
    [
        ("identity", "squared", [0, 1, 1, 5], 1 / 3),
        ("logistic", "cross_entropy", [0, 1, 1, 1], np.log(3) + 2 * np.log(1.5)),
    ],
)
def test_rows_with_equal_inputs_set_a_floor(output, loss, y, floor):
    problem = Problem(Network.mlp(1, output_activation=output), [[0], [0], [0], [1]], y, loss=loss)
    assert floor * (1 - 1e-9) < equal_inputs_floor(problem) <= floor


def test_a_large_network_stays_open_with_a_valid_bound(tmp_path):
    inputs = np.repeat(X, 2, axis=0)
    targets = np.repeat(Y, 2) + np.tile([0.1, -0.1], 12)
    problem = Problem(Network.mlp(1, [12, 12]), inputs, targets, alpha=0.01)
    result, certificate = certify(
        problem, np.zeros(problem.size), effort=0.02, proof_path=tmp_path / "p"
    )
    assert (certificate.status, result.status) == ("open", "work_limit")
    assert 0.1199 < verify(tmp_path / "p", inputs, targets).lower_bound < certificate.upper_bound


def test_the_result_is_the_same_on_any_number_of_workers_and_the_gap_only_closes():
    outcomes = []
    for n_jobs in (1, 3):
        with Job(n_jobs=n_jobs) as job:
            outcomes.append(certify(xor([1]), np.ones(5), job, gap=0.02)[0])
    assert outcomes[0].lower_bound == outcomes[1].lower_bound
    assert (outcomes[0].weights == outcomes[1].weights).all()
    bounds = [snapshot.lower_bound for snapshot in outcomes[0].history]
    assert bounds == sorted(bounds) and bounds[0] < bounds[-1]


def test_past_the_memory_cap_the_queue_stays_small_and_the_proof_holds():
    free, capped = (
        prove_unaided(xor([1]), np.zeros(5), 0.325, 5.0, max_memory=cap) for cap in (1e9, 2e5)
    )
    peaks = [max(point.notes.get("open_nodes", 0) for point in r.history) for r in (free, capped)]
    assert peaks[1] * 8 * 17 < 2e5 < peaks[0] * 8 * 17 * 2.5 and peaks[1] < peaks[0]
    assert free.status == capped.status == "optimal"
    assert 0.325 <= capped.lower_bound < 0.333444


@pytest.mark.parametrize("unit", ["tanh", "relu"])
@pytest.mark.parametrize("weight", [1e-100, 1.0, 1e90])
@pytest.mark.parametrize("size", [1e-40, 1e-100, 3.3e-162, 1e-200])
def test_bounds_hold_where_squares_underflow(unit, weight, size, tmp_path):
    inputs, targets, weights = [[0.0], [0.0]], [-size, size], [weight, weight]
    network = Network.mlp(1, [1], activation=unit)
    problem = Problem(network, inputs, targets, sample_weight=weights, alpha=0.1)
    path = tmp_path / "proof"
    certificate = certify(problem, np.zeros(4), abs_gap=0, effort=1e-3, proof_path=path)[1]
    least = Fraction(weight) * Fraction(size) ** 2
    assert Fraction(certificate.lower_bound) <= least <= Fraction(certificate.upper_bound)
    assert verify(path, inputs, targets, weights).lower_bound == certificate.lower_bound


def test_an_alpha_that_would_magnify_underflow_is_refused():
    with pytest.raises(InputError, match="alpha of 0, or from"):
        check_certifiable(xor([1], alpha=1e-200))
