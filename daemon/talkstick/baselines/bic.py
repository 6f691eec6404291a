"""TNO's speaker segmentation and speaker clustering, both by the Bayesian Information Criterion."""

import numpy as np

from talkstick.baselines.framing import Indices
from talkstick.engine.interface import Doubles, Floats
from talkstick.engine.kernels import kernel
from talkstick.engine.kernels.glr import bic_penalty, gish_distance, log_determinant, moments

# Published.
SEGMENTATION_PENALTY_WEIGHT = 1.5
CLUSTERING_PENALTY_WEIGHT = 14.0

# Left open by the slides; see docs/baselines.md. Windows are counted in blocks.
BLOCK_FRAMES = 10
SHORTEST_SEGMENT_BLOCKS = 10
WINDOW_GROWTH_BLOCKS = 10
LONGEST_WINDOW_BLOCKS = 200


def segment(features: Floats) -> list[int]:
    """The change points in a stretch of speech [T, D], as frame numbers.

    A window grows until some point in it has ΔBIC > 0, and then starts afresh from the best such point.
    """
    blocks = len(features) // BLOCK_FRAMES
    margin = SHORTEST_SEGMENT_BLOCKS * BLOCK_FRAMES
    changes = []
    start, end = 0, SHORTEST_SEGMENT_BLOCKS
    while end < blocks:
        end = min(end + WINDOW_GROWTH_BLOCKS, blocks)
        start = max(start, end - LONGEST_WINDOW_BLOCKS)
        window = features[start * BLOCK_FRAMES : end * BLOCK_FRAMES]
        split, distance = _best_split(window, BLOCK_FRAMES, margin)
        if split == len(window) - margin and end < blocks:
            continue  # The best point may lie beyond the last that this window can try.
        if distance - SEGMENTATION_PENALTY_WEIGHT * bic_penalty(features.shape[1], len(window)) > 0:
            start += split // BLOCK_FRAMES
            end = start + SHORTEST_SEGMENT_BLOCKS
            changes.append(start * BLOCK_FRAMES)
    return changes


def cluster(segments: Doubles, meeting_frames: int, max_speakers: int | None) -> Indices:
    """Agglomerative clustering of segments' sufficient statistics [N, 1 + D, 1 + D]: a cluster [N] for each.

    The two closest by Gish distance merge while ½ λ N_M log N_x - G > 0, or there are too many.
    """
    limit = CLUSTERING_PENALTY_WEIGHT * bic_penalty(segments.shape[1] - 1, meeting_frames)
    statistics = segments.copy()
    spreads = np.array([each[0, 0] * log_determinant(each) for each in statistics])
    clusters = np.arange(len(segments))
    # Only each cluster's nearest neighbour is kept: all pairs of a day's segments would take gigabytes.
    nearest, distances = np.zeros_like(clusters), np.zeros(len(segments))
    alive, stale = clusters.copy(), clusters.copy()
    while len(alive) > 1:
        for index in stale.tolist():
            nearest[index], distances[index] = _nearest(statistics, spreads, alive, index)
        kept = distances.argmin()
        gone = nearest[kept]
        if distances[kept] >= limit and (max_speakers is None or len(alive) <= max_speakers):
            break
        statistics[kept] += statistics[gone]
        spreads[kept] = statistics[kept, 0, 0] * log_determinant(statistics[kept])
        clusters[clusters == gone] = kept
        alive, distances[gone] = alive[alive != gone], np.inf
        # Others may now be nearer to the merged cluster than they know, but then it knows so itself.
        stale = alive[np.isin(nearest[alive], (kept, gone))]
    return clusters


@kernel
def _best_split(window: Floats, step: int, margin: int) -> tuple[int, float]:
    """Where two Gaussians gain most over one, and by how much."""
    whole = moments(window)
    before = moments(window[:margin])
    best, best_distance = 0, -np.inf
    for split in range(margin, len(window) - margin + 1, step):
        distance = gish_distance(before, whole - before)
        if distance > best_distance:
            best, best_distance = split, distance
        before += moments(window[split : split + step])
    return best, best_distance


@kernel
def _nearest(statistics: Doubles, spreads: Doubles, alive: Indices, index: int) -> tuple[int, float]:
    """The closest other cluster and its Gish distance. `spreads` holds each cluster's N log |Σ|."""
    best, best_distance = index, np.inf
    for other in alive:
        if other != index:
            merged = statistics[index] + statistics[other]
            distance = 0.5 * (merged[0, 0] * log_determinant(merged) - spreads[index] - spreads[other])
            if distance < best_distance:
                best, best_distance = other, distance
    return best, best_distance
