"""`thermalens train`."""

import json
import sys
from dataclasses import asdict, replace
from pathlib import Path
from typing import Annotated, Literal

from typer import Option

from thermalens.cli import learning as learn
from thermalens.cli import options as opt
from thermalens.errors import FileError, UsageError


def train(
    data: learn.Data,
    out: opt.Out,
    preset: learn.Preset = None,
    network: Annotated[str | None, Option(help="Such as resunet-cbam-dw or unet-resnet18.")] = None,
    width: learn.Width = None,
    start: Annotated[
        str | None, Option("--from", metavar="MODEL", help="Fine-tune water, cracks or a model file.")
    ] = None,
    task: Annotated[
        Literal["defects", "surface"] | None,
        Option(help="Whether masks mark defects or the surface to inspect."),
    ] = None,
    minutes: learn.Minutes = None,
    epochs: learn.Epochs = None,
    batch: learn.Batch = None,
    learning_rate: learn.LearningRate = None,
    size: learn.Size = None,
    pretrained: learn.Pretrained = True,
    input: learn.Input = None,
    classes: learn.Classes = None,
    palette: opt.Palette = None,
    random_split: learn.RandomSplit = False,
    device: opt.Device = None,
    gpus: Annotated[int, Option(min=1, help="How many GPUs to use with --device cuda.")] = 1,
    seed: opt.Seed = 0,
    as_json: opt.Json = False,
) -> None:
    """Train a model on pictures and masks. The same command resumes a run that was killed."""
    settings = learn.chosen_preset(
        preset or ("fine-tune" if start else "default"), minutes, epochs, batch, learning_rate
    )
    if start and (network or width or input):
        raise UsageError(
            "--from keeps the model's own network and input; leave out --network, --width and --input."
        )
    if gpus > 1 and device != "cuda":
        raise UsageError("--gpus needs --device cuda.")
    if start and Path(start).suffix == ".safetensors" and Path(start).resolve().parent == out.resolve():
        raise UsageError("--out would overwrite the checkpoint of --from; choose another folder.")
    path = out / "model.onnx"
    if path.exists():
        raise FileError(path, "already exists; choose another --out, or delete it")

    from thermalens.datasets.loading import with_kinds
    from thermalens.models.evaluation import score_pictures, summarise
    from thermalens.models.loading import load_model, model_path
    from thermalens.models.segmenter import load_segmenter
    from thermalens.training.exporting import export
    from thermalens.training.runs import Plan, train_on

    first = load_segmenter(model_path(start)) if start else None
    dataset = learn.read_dataset(data, first.card.input if first else input, classes, palette)
    if first and not dataset.named and len(dataset.kinds) <= len(first.card.kinds):
        dataset = with_kinds(dataset, first.card.kinds)
    split = learn.divide(dataset, at_random=random_split, seed=seed)
    plan = Plan(
        replace(settings, network=network or settings.network),
        width=width,
        task=task,
        long_side_px=size,
        start=first,
        pretrained=pretrained,
        device=device or "cpu",
        devices=gpus,
        seed=seed,
    )
    segmenter = train_on(dataset, split, plan, out)
    print("Exporting", file=sys.stderr)
    card = export(segmenter, path, split.val, test=split.test)
    model = load_model(path)
    scores = summarise(model, score_pictures(model, split.test or split.val))
    part = "test" if split.test else "validation"
    if as_json:
        print(json.dumps({"model": str(path), "part": part, **asdict(scores)}, indent=2))
    else:
        print(learn.describe_file(path, card), "", learn.describe_scores(scores, part), sep="\n")
