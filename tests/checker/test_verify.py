import io
import json
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest
from support import XOR_X, XOR_Y

from gota import InputError, Network, Problem
from gota.checker import ProofRefused, read_about, verify
from gota.proof import certify

SAVED = Path(__file__).with_name("xor.v1.proof")
X = np.linspace(-2, 2, 9)[:, None]
Y = np.abs(X[:, 0] - 0.3)


@pytest.fixture(scope="module", params=["relu", "tanh"], ids=["weight boxes", "dual"])
def proof(request, tmp_path_factory):
    path = tmp_path_factory.mktemp("proofs") / "fit.proof"
    network = Network.mlp(1, [1], activation=request.param)
    problem = Problem(network, X, Y, alpha=0.1, standardize=True)
    certificate = certify(problem, np.ones(4), proof_path=path, about={"target": "y"})[1]
    assert certificate.status == "optimal"
    assert certificate.method == {"relu": "weight_boxes", "tanh": "dual"}[request.param]
    return path


def edited(path, change):
    """A copy of a proof after `change(header, arrays)`."""
    with zipfile.ZipFile(path) as archive:
        header = json.loads(archive.read("header.json"))
        arrays = {
            name.removesuffix(".npy"): np.load(io.BytesIO(archive.read(name)))
            for name in archive.namelist()[:-1]
        }
    change(header, arrays)
    copy = path.with_name("edited.npz")
    np.savez(copy, **arrays)
    with zipfile.ZipFile(copy, "a") as archive:
        archive.writestr("header.json", json.dumps(header))
    return copy


def test_a_proof_holds_for_its_rows_in_any_order(proof):
    certificate = verify(edited(proof, lambda *_: None), X[::-1], Y[::-1])
    assert certificate.status == "optimal" and 0 < certificate.gap <= 1e-3
    assert read_about(proof) == {"target": "y"}


def test_other_data_is_refused(proof):
    for data in ((X, np.nextafter(Y, 9)), (X[1:], Y[1:]), (X, Y, np.arange(1, 10))):
        with pytest.raises(ProofRefused, match="other data"):
            verify(proof, *data)


@pytest.mark.parametrize("share", [0, 0.5, 0.999])
def test_a_file_that_is_cut_short_is_refused(proof, share, tmp_path):
    data = proof.read_bytes()
    (tmp_path / "short").write_bytes(data[: int(share * len(data))])
    with pytest.raises(ProofRefused, match="cut short"):
        verify(tmp_path / "short", X, Y)


def test_a_member_marked_as_encrypted_is_refused(proof, tmp_path):
    data = bytearray(proof.read_bytes())
    data[data.rindex(b"PK\x01\x02") + 8] |= 1
    (tmp_path / "flipped").write_bytes(data)
    with pytest.raises(ProofRefused, match="damaged"):
        verify(tmp_path / "flipped", X, Y)


def remove_leaf(header, arrays):
    last = header["rounds"] - 1
    for name in arrays:
        if name.startswith((f"{last}/bound", f"{last}/lower")):
            arrays[name] = arrays[name][1:]


def drop_round(header, arrays):
    header["rounds"] -= 1


def raise_claim(header, arrays):
    header["certificate"]["lower_bound"] = header["certificate"]["upper_bound"]


def raise_claim_and_leaves(header, arrays):
    claim = header["certificate"]["upper_bound"]
    for name in (name for name in arrays if name.endswith("/lower")):
        arrays[name][arrays[name] >= header["certificate"]["lower_bound"]] = claim
    header["certificate"]["lower_bound"] = claim


def close_the_root(header, arrays):
    arrays["0/bounded"], arrays["0/lower"] = np.array([0]), np.array([np.inf])
    last = f"{header['rounds'] - 1}/bound/"
    for name in [name for name in arrays if name.startswith(last)]:
        arrays[name.replace(last, "0/bound/")] = arrays[name][:1]


def lose_a_child(header, arrays):
    arrays["1/counts"] -= 1


def shrink_the_root(header, arrays):
    method = header["method"]
    method["upper" if "upper" in method else "limits"][0] /= 100


def spoil_witnesses(header, arrays):
    for name in (name for name in arrays if "/bound/" in name):
        arrays[name] = arrays[name] * np.float32("nan")


def in_certificate(**changes):
    return lambda header, _: header["certificate"].update(changes)


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (remove_leaf, "do not cover the domain"),
        (drop_round, "do not cover the domain"),
        (raise_claim, "do not cover the domain"),
        (raise_claim_and_leaves, "does not reach the claim"),
        (close_the_root, "node 0 does not reach the claim"),
        (lose_a_child, "leaves out part"),
        (shrink_the_root, "does not cover the domain"),
        (spoil_witnesses, "does not reach the claim"),
        (in_certificate(lower_bound=1e3), "above the objective"),
        (in_certificate(lower_bound="nan"), "above the objective"),
        (in_certificate(upper_bound=0.01), "above the upper bound"),
        (in_certificate(gap_tolerance=1e-9), "status should be open"),
        (in_certificate(alpha=0.09), "does not"),
        (in_certificate(alpha="none"), "malformed"),
        (in_certificate(alpha=1e-200), "alpha is out of range"),
        (in_certificate(lower_bound=1e-320), "underflow"),
        (in_certificate(domain_upper=[0.0] * 4, domain_lower=[0.0] * 4), "outside the domain"),
        (lambda header, _: header.update(rounds=0), "equal inputs alone"),
        (lambda header, _: header.pop("weights"), "malformed"),
        (lambda _, arrays: arrays.pop("2/parents"), "malformed"),
    ],
)
def test_tampering_is_refused_with_the_reason(proof, change, reason):
    with pytest.raises(ProofRefused, match=reason):
        verify(edited(proof, change), X, Y)


def test_a_missing_file_and_a_later_version_are_input_errors(proof):
    with pytest.raises(InputError, match="cannot read"):
        verify(proof.with_name("absent"), X, Y)
    with pytest.raises(InputError, match="version 2"):
        verify(edited(proof, lambda header, _: header.update(version=2)), X, Y)


def test_an_open_proof_holds_for_the_bound_that_it_reached(tmp_path):
    network = Network.mlp(2, [1], activation="logistic", output_activation="logistic")
    problem = Problem(network, XOR_X, XOR_Y, bounds=10.0)
    certify(problem, np.zeros(5), effort=0.002, proof_path=tmp_path / "open")
    certificate = verify(tmp_path / "open", XOR_X, XOR_Y)
    assert certificate.status == "open" and 0.1 < certificate.lower_bound < 0.333


def test_a_saved_proof_checks_without_numba_or_the_prover():
    code = f"""
import sys
from gota.checker import verify
certificate = verify({str(SAVED)!r}, {XOR_X.tolist()}, {XOR_Y.tolist()})
assert certificate.status == "optimal" and 0.4995 < certificate.lower_bound < 0.5
assert not {{"numba", "sklearn", "gota.proof", "gota.kernels"}} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", code], check=True)
