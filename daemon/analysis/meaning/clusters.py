"""Spherical k-means (Dhillon and Modha 2001), started as k-means++ is (Arthur and Vassilvitskii 2007)."""

import numpy as np

_STARTS, _MOST_STEPS = 4, 30


def unit_rows(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-20)


def spherical_k_means(points: np.ndarray, weights: np.ndarray, count: int) -> np.ndarray:
    """The centres, (count, dimensions), that fit best out of several seeded starts.

    points: (n, dimensions), of length 1. weights: (n,).
    """
    random = np.random.default_rng(0)
    tries = [
        _settled(points, weights, _first_centres(points, weights, count, random)) for _ in range(_STARTS)
    ]
    return max(tries, key=lambda centres: weights @ (points @ centres.T).max(axis=1))


def _first_centres(
    points: np.ndarray, weights: np.ndarray, count: int, random: np.random.Generator
) -> np.ndarray:
    centres, distances = [], np.ones(len(points))
    for _ in range(count):
        chances = weights * np.maximum(distances, 1e-9)
        centres.append(points[random.choice(len(points), p=chances / chances.sum())])
        distances = np.minimum(distances, 1 - points @ centres[-1])
    return np.array(centres)


def _settled(points: np.ndarray, weights: np.ndarray, centres: np.ndarray) -> np.ndarray:
    weighted = (points * weights[:, None]).astype(np.float32)
    labels = None
    for _ in range(_MOST_STEPS):
        previous, labels = labels, (points @ centres.T).argmax(axis=1)
        if previous is not None and (previous == labels).all():
            break
        is_member = labels == np.arange(len(centres))[:, None]
        centres = unit_rows(is_member.astype(np.float32) @ weighted)
    return centres
