"""The cost of TransKP, for a run's estimate."""

from bench.core.cost import Cost, Workload

from ..costs import Shape, tagger_cost
from .settings import TransKpSettings


def estimate(settings: TransKpSettings, workload: Workload) -> Cost:
    # An encoder layer has one attention and a decoder layer two, each with four square matrices.
    width = settings.width
    weights = settings.layers * (12 * width**2 + 4 * width * settings.feed_forward)
    attending = settings.layers * 3 * 2 * settings.context * width
    # Prediction goes word by word, and reads all its cached keys and values at each step.
    shape = Shape(
        weights + attending, weights + settings.words * width, 5 * settings.layers, prediction_slowness=4
    )
    return tagger_cost(settings, shape, workload)
