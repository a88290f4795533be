"""Train the predictor that touches, picks and places from located geometry. It needs no data."""

from argparse import ArgumentParser, Namespace
from typing import Any

from mpact_bringup import arguments


def add_arguments(parser: ArgumentParser) -> None:
    arguments.add_planner_bundles(parser, "decoder")
    arguments.add_training(parser, steps=10_000)


def run(options: Namespace) -> dict[str, Any]:
    from mpact_planner.decoder import Decoder
    from mpact_training.primitives.geometry_prediction import train_geometry_predictor

    decoder = Decoder(options.decoder)
    return train_geometry_predictor(decoder, options.out, steps=options.steps, seed=options.seed)
