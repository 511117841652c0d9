"""The loops of `cpu_layers`, for the memory-bound steps of the beat encoder.

PyG builds an edges x width tensor three times per layer; these loops never build it. Torch's layer norm
spends most of its time on set-up when rows are as short as ours.
"""

from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor

from lynx.support.compiled import compiled

# Reordered sums let the loops vectorise; NaN and infinity keep their meaning.
kernel = partial(compiled, error_model="numpy", fastmath={"reassoc", "contract", "nsz"})
EDGE_FEATURES = 3  # the loops are unrolled for this many; fewer are padded with zeros


def _arrays(*tensors: Tensor) -> list[np.ndarray]:
    return [tensor.detach().contiguous().numpy() for tensor in tensors]


def gine_sum(h: Tensor, edges: Tensor, edge: Tensor, linear: torch.nn.Linear, eps: Tensor) -> Tensor:
    """(1 + eps) h_j + the sum over edges i -> j of relu(h_i + linear(edge_ij)). `edge` gets no gradient."""
    weight = linear.weight.T
    if missing := EDGE_FEATURES - edge.shape[1]:
        edge = torch.nn.functional.pad(edge, (0, missing))
        weight = torch.nn.functional.pad(weight, (0, 0, 0, missing))
    return _GineSum.apply(h.float(), edges, edge, torch.cat([weight, linear.bias[None]]), eps)


def add_and_norm(h: Tensor, update: Tensor, norm: torch.nn.LayerNorm) -> Tensor:
    """norm(h + update)."""
    return _AddAndNorm.apply(h.float(), update.float(), norm.weight, norm.bias, norm.eps)


def mean_and_max(h: Tensor, node_start: Tensor) -> Tensor:
    """(nodes, width) -> (units, 2 x width)."""
    return _MeanAndMax.apply(h.float(), node_start)


class _GineSum(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, *inputs: Tensor) -> Tensor:
        ctx.save_for_backward(*inputs)
        return torch.from_numpy(_sum_messages(*_arrays(*inputs)))

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        h, edges, edge, weight, eps = ctx.saved_tensors
        grad, learning = grad.contiguous(), any(ctx.needs_input_grad[3:])  # false in an attribution
        grad_h, grad_weight = grad * (1 + eps), torch.zeros_like(weight)
        _add_message_gradients(learning, *_arrays(grad_h, grad_weight, grad, h, edges, edge, weight))
        return grad_h, None, None, grad_weight, grad.flatten().dot(h.flatten())[None] if learning else None


class _AddAndNorm(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, h: Tensor, update: Tensor, weight: Tensor, bias: Tensor, eps: float) -> Tensor:
        out, moments = torch.empty_like(h), h.new_empty(len(h), 2)
        _normalise(np.float32(eps), *_arrays(out, moments, h, update, weight, bias))
        ctx.save_for_backward(moments, h, update, weight)
        return out

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        grad_sum, grad_affine = grad.new_empty(grad.shape), grad.new_zeros(2, grad.shape[1])
        _normalise_gradient(*_arrays(grad_sum, grad_affine, grad, *ctx.saved_tensors))
        return grad_sum, grad_sum, grad_affine[0], grad_affine[1], None


class _MeanAndMax(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, h: Tensor, node_start: Tensor) -> Tensor:
        out = torch.from_numpy(_pool(*_arrays(h, node_start)))
        ctx.save_for_backward(h, node_start, out)
        return out

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, None]:
        return torch.from_numpy(_pool_gradient(*_arrays(grad, *ctx.saved_tensors))), None


@kernel
def _sum_messages(
    h: np.ndarray, edges: np.ndarray, edge: np.ndarray, w: np.ndarray, eps: np.ndarray
) -> np.ndarray:
    zero = np.float32(0)
    out = (h.ravel() * (np.float32(1) + eps[0])).reshape(h.shape)
    for e in range(edges.shape[1]):
        i, j = np.uint64(edges[0, e]), np.uint64(edges[1, e])  # unsigned: no check for negative indices
        a, b, c = edge[e, 0], edge[e, 1], edge[e, 2]
        for k in range(h.shape[1]):
            message = h[i, k] + a * w[0, k] + b * w[1, k] + c * w[2, k] + w[3, k]
            out[j, k] += message if message > zero else zero
    return out


@kernel
def _add_message_gradients(
    learning: bool,
    grad_h: np.ndarray,
    grad_w: np.ndarray,
    grad: np.ndarray,
    h: np.ndarray,
    edges: np.ndarray,
    edge: np.ndarray,
    w: np.ndarray,
) -> None:
    passed = np.empty(h.shape[1], np.float32)
    for e in range(edges.shape[1]):
        i, j = np.uint64(edges[0, e]), np.uint64(edges[1, e])
        a, b, c = edge[e, 0], edge[e, 1], edge[e, 2]
        for k in range(h.shape[1]):
            message = h[i, k] + a * w[0, k] + b * w[1, k] + c * w[2, k] + w[3, k]
            passed[k] = grad[j, k] * np.float32(message > 0)
            grad_h[i, k] += passed[k]
        for k in range(h.shape[1] if learning else 0):
            grad_w[0, k] += a * passed[k]
            grad_w[1, k] += b * passed[k]
            grad_w[2, k] += c * passed[k]
            grad_w[3, k] += passed[k]


@kernel
def _normalise(
    eps: np.float32,
    out: np.ndarray,
    moments: np.ndarray,
    h: np.ndarray,
    update: np.ndarray,
    weight: np.ndarray,
    bias: np.ndarray,
) -> None:
    share = np.float32(1 / h.shape[1])
    for i in range(len(h)):
        mean = square = np.float32(0)
        for k in range(h.shape[1]):
            x = h[i, k] + update[i, k]
            mean += x
            square += x * x
        mean *= share
        moments[i, 0], moments[i, 1] = mean, np.float32(1) / np.sqrt(abs(square * share - mean * mean) + eps)
    for i in range(len(h)):  # a second sweep, so that no row waits for its own square root
        mean, gain = moments[i, 0], moments[i, 1]
        for k in range(h.shape[1]):
            out[i, k] = (h[i, k] + update[i, k] - mean) * gain * weight[k] + bias[k]


@kernel
def _normalise_gradient(
    grad_sum: np.ndarray,
    grad_affine: np.ndarray,
    grad: np.ndarray,
    moments: np.ndarray,
    h: np.ndarray,
    update: np.ndarray,
    weight: np.ndarray,
) -> None:
    share = np.float32(1 / h.shape[1])
    for i in range(len(h)):
        mean, gain = moments[i, 0], moments[i, 1]
        level = tilt = np.float32(0)
        for k in range(h.shape[1]):
            level += grad[i, k] * weight[k]
            tilt += grad[i, k] * weight[k] * (h[i, k] + update[i, k] - mean) * gain
        for k in range(h.shape[1]):
            x = (h[i, k] + update[i, k] - mean) * gain
            grad_sum[i, k] = gain * (grad[i, k] * weight[k] - share * (level + x * tilt))
            grad_affine[0, k] += grad[i, k] * x
            grad_affine[1, k] += grad[i, k]


@kernel
def _pool(h: np.ndarray, node_start: np.ndarray) -> np.ndarray:
    width = h.shape[1]
    out = np.zeros((len(node_start) - 1, 2 * width), np.float32)
    for unit in range(len(out)):
        nodes, mean, peak = h[node_start[unit] : node_start[unit + 1]], out[unit, :width], out[unit, width:]
        peak[:] = -np.inf
        share = np.float32(1 / len(nodes))
        for node in range(len(nodes)):
            for k in range(width):
                mean[k] += share * nodes[node, k]
                peak[k] = nodes[node, k] if nodes[node, k] > peak[k] else peak[k]
    return out


@kernel
def _pool_gradient(grad: np.ndarray, h: np.ndarray, node_start: np.ndarray, pooled: np.ndarray) -> np.ndarray:
    width = h.shape[1]
    out = np.zeros_like(h)  # rows past the last beat get no gradient
    for unit in range(len(grad)):
        own = slice(node_start[unit], node_start[unit + 1])
        nodes, grad_nodes, peak = h[own], out[own], pooled[unit, width:]
        ties = np.zeros(width, np.float32)  # equal maxima share the gradient, as in torch
        for node in range(len(nodes)):
            for k in range(width):
                ties[k] += np.float32(nodes[node, k] == peak[k])
        of_mean, of_peak = grad[unit, :width] / np.float32(len(nodes)), grad[unit, width:] / ties
        for node in range(len(nodes)):
            for k in range(width):
                grad_nodes[node, k] = of_mean[k] + of_peak[k] * np.float32(nodes[node, k] == peak[k])
    return out
