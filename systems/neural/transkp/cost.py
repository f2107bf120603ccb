"""The cost of TransKP, for a run's estimate."""

from bench.core.cost import Cost, Workload

from ..costs import Shape, tagger_cost
from .settings import TransKpSettings


def estimate(settings: TransKpSettings, workload: Workload) -> Cost:
    # An encoder layer has one attention and a decoder layer two, each with four square matrices.
    width = settings.width
    weights = settings.layers * (12 * width**2 + 4 * width * settings.feed_forward)
    attending = settings.layers * 3 * 2 * settings.context * width
    shape = Shape(weights + attending, weights + settings.words * width, layers=5 * settings.layers)
    return tagger_cost(settings, shape, workload)
