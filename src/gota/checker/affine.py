"""The affine-residual bound of each box, from its witness. docs/proof-format.md derives it."""

from typing import NamedTuple

import numpy as np

from gota.checker.ranges import (
    CLIPS,
    SIGMOIDS,
    TINY,
    log_sum_exp,
    loss_range,
    product_range,
    softplus,
    total_range,
    unit_table,
    units_of,
    value_range,
    wiring,
)
from gota.checker.statement import Statement
from gota.network import Array


class _Forms(NamedTuple):
    """Each unit lies in centre + slopes . (w - middle) +- error, and from low to high."""

    centre: Array  # [boxes, rows, units + 1]
    error: Array
    spread: Array  # |slopes| . radius + error
    low: Array
    high: Array
    slopes: Array  # [boxes, rows, units + 1, hidden weights]


def _enclosure(kind: str, low: Array, high: Array, slop: float) -> tuple[Array, Array, Array]:
    """(slope, intercept, error) of the unit on [low, high], with the secant's slope."""
    bottom, top = value_range(kind, low, high)
    slope = np.where((high > low) & (kind != "step"), (top - bottom) / (high - low), 0)
    slope = np.where(slope > 1e-12, np.minimum(slope, 1), 0)
    if kind in SIGMOIDS:
        turn = np.arctanh(np.sqrt(np.maximum(0, 1 - slope / SIGMOIDS[kind][2])))
        turns: list = [-turn, turn]
    else:
        turns = list(CLIPS.get(kind, ()))
    # f(x) - slope * x is extreme at an end or at a turn. Missing a turn by d costs under d^2.
    points = np.stack([low, high, *(np.clip(turn, low, high) for turn in turns)])
    below, above = value_range(kind, points, points)
    least, most = (below - slope * points).min(axis=0), (above - slope * points).max(axis=0)
    pad = slop * (1 + slope * np.maximum(high, -low) + np.maximum(top, -bottom))
    return slope, 0.5 * (least + most), 0.5 * (most - least) + pad


def _enclose(
    statement: Statement, lower: Array, upper: Array, middle: Array, radius: Array
) -> tuple[_Forms, Array, Array]:
    """The hidden units' forms, and the range of the outputs' x."""
    layers, slop = wiring(statement), statement.slop
    n_boxes, n_hidden = len(lower), layers[-1][1].min()
    centre, low, high = (unit_table(statement, n_boxes, statement.rows.X, 1) for _ in range(3))
    error, spread = np.zeros_like(centre), np.zeros_like(centre)
    slopes = np.zeros((*centre.shape, n_hidden))
    for (kind, rate), (sources, own, units) in zip(units_of(statement), layers, strict=True):
        a, bottom, top = centre[..., sources], low[..., sources], high[..., sources]
        x_low, x_high = product_range(lower[:, own], upper[:, own], bottom, top, rate, slop)
        if own is layers[-1][1]:
            break
        # (m + d) h = m a + (a d + m g . d) +- (|m| e + r |h - a|)
        m, r = middle[:, own].swapaxes(1, 2), radius[:, own].swapaxes(1, 2)
        reach = np.minimum(spread[..., sources], np.maximum(top - a, a - bottom))
        pad = slop * rate * (np.abs(a) + spread[..., sources]) @ (np.abs(m) + r) + TINY
        x, e = rate * a @ m, rate * (error[..., sources] @ np.abs(m) + reach @ r) + pad
        g = np.zeros((*x.shape, n_hidden))
        if sources.max() >= statement.network.n_inputs:
            g += middle[:, None, own] @ slopes[:, :, sources]
        g[:, :, np.arange(len(own))[:, None], own] += a[:, :, None]
        linear = rate * np.einsum("bnuk,bk->bnu", np.abs(g), radius[:, :n_hidden])
        x_low = np.maximum(x_low, x - linear - e - pad)
        x_high = np.minimum(x_high, x + linear + e + pad)
        slope, intercept, remainder = _enclosure(kind, x_low, x_high, slop)
        low[..., units], high[..., units] = value_range(kind, x_low, x_high)
        centre[..., units], slopes[:, :, units] = (
            slope * x + intercept,
            (slope * rate)[..., None] * g,
        )
        error[..., units] = slope * (e + pad) + remainder
        spread[..., units] = (slope * linear + error[..., units]) * (1 + slop)
    return _Forms(centre, error, spread, low, high, slopes), x_low, x_high


def _sigmoid_lines(
    statement: Statement, touch: Array, low: Array, high: Array, allowed: Array
) -> tuple[Array, Array]:
    """For squared error after a sigmoid, on the x at which each term is at most `allowed`."""
    _, first, second = SIGMOIDS[statement.network.layers[-1].activation]
    y, slop = statement.rows.Y, statement.slop
    target = (y - first) / second
    reach = np.sqrt(2 * allowed / statement.rows.weight[:, None]) / second
    reach += 4 * slop * (1 + reach + np.abs(target))
    for side in (1, -1):
        edge = np.arctanh(target + side * reach)
        edge = np.clip(edge + side * slop * (1 + np.abs(edge)), low, high)
        low, high = (low, np.fmin(edge, high)) if side > 0 else (np.fmax(edge, low), high)
    height = np.tanh(touch)
    u = second**2 * (target - height) * (1 - height**2)
    # Around a convex point the excess over the tangent rises, then at most falls, on either side.
    points = np.stack([low, high, np.clip(touch, low, high)])
    offset = (0.5 * (first + second * np.tanh(points) - y) ** 2 + u * points).min(axis=0)
    is_convex = 1 - 3 * height**2 + 2 * target * height > slop * (1 + np.abs(target))
    pad = slop * (2 + np.abs(y)) * (2 + np.abs(y) + 2 * np.maximum(high, -low))
    return np.where(is_convex, offset - pad, -np.inf), u


def _convex_lines(
    statement: Statement, touch: Array, low: Array, high: Array
) -> tuple[Array, Array]:
    """(offset, u) with loss >= offset - u x, for the losses that are convex in x."""
    y, slop, widest = statement.rows.Y, statement.slop, np.maximum(high, -low)
    if statement.loss == "squared":
        miss = np.clip(touch, low - y, high - y)
        pad = slop * (miss**2 + np.abs(touch) * (np.abs(y) + np.abs(miss)))
        return 0.5 * miss**2 - touch * (y + miss) - pad, -touch
    if statement.network.layers[-1].activation == "logistic":
        share, x = 0.5 + 0.5 * np.tanh(0.5 * touch), np.clip(touch, low, high)
        return softplus(x) - share * x - slop * (4 + 8 * widest), y - share
    normaliser, mass = log_sum_exp(touch)[..., None], y.sum(axis=1, keepdims=True)
    share, farthest = mass * np.exp(touch - normaliser), np.abs(touch).max(axis=2, keepdims=True)
    pad = 4 * slop * (1 + farthest) * (1 + farthest + widest.max(axis=2, keepdims=True))
    return y * normaliser - share * touch - pad / y.shape[1], y - share


def _gain(pull: Array, decay: Array, low: Array, high: Array) -> tuple[Array, Array]:
    """max of pull * v - decay * v^2 / 2 on [low, high], and the size of its terms."""
    v = np.where(decay > 0, np.clip(pull / decay, low, high), np.where(pull > 0, high, low))
    return pull * v - 0.5 * decay * v**2, np.abs(pull * v) + decay * v**2


def affine_bounds(statement: Statement, lower: Array, upper: Array, witness: Array) -> Array:
    """Per box, a number b such that the objective is at least min(b, claim) there."""
    slop, middle = statement.slop, 0.5 * (lower + upper)
    radius = np.maximum(upper - middle, middle - lower) * (1 + 2.0**-50)
    forms, x_low, x_high = _enclose(statement, lower, upper, middle, radius)
    (kind, rate), (sources, own, _) = units_of(statement)[-1], wiring(statement)[-1]
    least, most = loss_range(statement, *value_range(kind, x_low, x_high))
    interval = total_range(statement, lower, upper, least, most)[0]
    if kind in SIGMOIDS:
        room = np.maximum(statement.claim * (1 + 4 * slop) - interval, 0)[:, None, None]
        offset, u = _sigmoid_lines(statement, witness, x_low, x_high, least + room)
    elif kind == "identity":
        offset, u = _convex_lines(statement, witness, x_low, x_high)
    else:
        return interval
    weight = statement.rows.weight[:, None]
    offset, u = weight * offset, (rate * weight * u).swapaxes(1, 2)

    # Each output weight's moment M = u . h, as an affine form: [boxes, outputs, sources].
    a, e, spread, low, high, g = (table[:, :, sources] for table in forms)
    n_hidden, plus, minus = g.shape[-1], np.maximum(u, 0), np.minimum(u, 0)
    terms = np.abs(u) @ (np.abs(a) + spread + np.maximum(high, -low))
    pad = slop * terms + TINY
    centre, error = u @ a, np.abs(u) @ e + pad
    slopes = (u @ g.reshape(*g.shape[:2], -1)).reshape(*centre.shape, n_hidden)
    reach = np.einsum("bosk,bk->bos", np.abs(slopes), radius[:, :n_hidden]) + error + pad
    m_low = np.maximum(plus @ low + minus @ high - pad, centre - reach)
    m_high = np.minimum(plus @ high + minus @ low + pad, centre + reach)

    decay = np.where(statement.network.is_connection, statement.alpha, 0.0)
    limits = decay[own], lower[:, own], upper[:, own]
    (at_low, low_size), (at_high, high_size) = _gain(m_low, *limits), _gain(m_high, *limits)
    secant = np.where(m_high > m_low, (at_high - at_low) / (m_high - m_low), 0)
    secant = np.clip(secant, *limits[1:])
    intercept = np.maximum(at_low - secant * m_low, at_high - secant * m_high)
    total = offset.sum(axis=(1, 2))
    total -= (intercept + secant * centre + np.abs(secant) * error).sum(axis=(1, 2))
    size = np.abs(offset).sum(axis=(1, 2))
    size += (low_size + high_size + 4 * np.abs(secant) * terms).sum(axis=(1, 2))

    m, r, decay = middle[:, :n_hidden], radius[:, :n_hidden], decay[:n_hidden]
    gain, gain_size = _gain(np.einsum("bos,bosk->bk", secant, slopes) - decay * m, decay, -r, r)
    total += (0.5 * decay * m**2 - gain).sum(axis=1)
    size += (gain_size + decay * (np.abs(m) + r) ** 2).sum(axis=1)
    return np.fmax(total - slop * size - TINY, interval)
