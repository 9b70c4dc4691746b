"""A small network on the DeepCrack benchmark. The data are non-commercial, so the model is not shipped.

    python -m benchmarks.deepcrack OUT [--device cuda] [--minutes N] [--validate-only]

The checkpoint and the threshold are chosen on a tenth of the train split, held out by group.
"""

import argparse
from pathlib import Path

from benchmarks.common import print_table, samples
from thermalens.datasets.loading import load_dataset
from thermalens.datasets.splits import split_examples
from thermalens.models.evaluation import score_pictures, summarise
from thermalens.models.loading import Model
from thermalens.training.presets import Preset
from thermalens.training.runs import Plan, train_on


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("--device", default="cuda")
    parser.add_argument("--steps", type=int, default=3000)
    parser.add_argument("--width", type=int, default=32)
    parser.add_argument("--batch", type=int, default=32)
    parser.add_argument("--validate-only", action="store_true", help="leave the test split unseen")
    options = parser.parse_args()

    dataset = load_dataset(samples() / "cracks_deepcrack", input="visible", kinds=["crack"])
    split = split_examples(dataset.examples)
    preset = Preset(steps=options.steps, batch=options.batch, crop_px=320, tune_threshold=True, checks=10)
    segmenter = train_on(
        dataset, split, Plan(preset, width=options.width, device=options.device), options.out
    )
    model = Model(segmenter.card, segmenter.to(options.device).run)
    rows = []
    for name in ["val"] if options.validate_only else ["val", "test"]:
        scores = summarise(model, score_pictures(model, split.parts[name]))
        crack = scores.classes["crack"]
        figures = [f"{figure:.4f}" for figure in (crack.precision, crack.recall, crack.f1, scores.miou)]
        rows.append([name, scores.pictures, scores.parameters, *figures])
    print_table(["Part", "Pictures", "Parameters", "Precision", "Recall", "F1", "MIoU"], rows)


if __name__ == "__main__":
    main()
