import pytest
import torch

from thermalens.errors import UsageError
from thermalens.training import build_network


@pytest.mark.parametrize(
    ("name", "millions"),
    [("resunet", 57.16), ("resunet-cbam", 57.33), ("resunet-dw", 34.91), ("resunet-cbam-dw", 35.09)],
)
def test_the_res_unets_have_the_papers_sizes(name, millions):
    with torch.device("meta"):
        network = build_network(name, channels=3, classes=1)
    assert round(sum(weight.numel() for weight in network.parameters()) / 1e6, 2) == millions


@pytest.mark.parametrize(
    "name",
    [
        *["compact", "resunet-slim", "resunet-cbam-dw", "fcn", "unet", "deeplabv3", "pspnet", "hrnet"],
        *[
            "unet-resnet50",
            "unet++-resnet18",
            "fpn-resnet18",
            "deeplabv3+-resnet18",
            "deeplabv3+-densenet121",
        ],
    ],
)
def test_every_network_keeps_an_odd_size(name):
    with torch.device("meta"):
        logits = build_network(name, channels=2, classes=4).eval()(torch.zeros(1, 2, 45, 70))
    assert logits.shape == (1, 4, 45, 70)


def test_pspnets_pooling_is_adaptive_average_pooling():
    with torch.device("meta"):
        pyramid = build_network("pspnet").layers[2]
    features = torch.rand(2, 3, 13, 4)
    for level, cells in zip(pyramid, [1, 2, 3, 6], strict=True):
        torch.testing.assert_close(level[0](features), torch.nn.AdaptiveAvgPool2d(cells)(features))


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("resnet", {}, "choose from compact"),
        ("segnet-resnet18", {}, "no decoder called"),
        ("unet-resnet19", {}, "no encoder called"),
        ("unet-hf-hub:timm/resnet18", {}, "no encoder called"),
        ("unet-vit_tiny_patch16_224", {}, "pyramid of features"),
        ("fcn", {"width": 8}, "have a width"),
        ("resunet", {"width": 10_000}, "between 1 and"),
        ("resunet", {"classes": 0}, "at least one"),
    ],
)
def test_what_cannot_be_built_is_explained(name, options, message):
    with pytest.raises(UsageError, match=message), torch.device("meta"):
        build_network(name, **options)


def test_the_slim_network_finds_its_edges_in_full_precision_under_autocast():
    network, seen = build_network("resunet-slim", channels=2, width=2), []
    network.edges.register_forward_hook(lambda _module, _inputs, edges: seen.append(edges.dtype))
    with torch.autocast("cpu"):
        assert network(torch.rand(2, 2, 33, 47)).isfinite().all()
    assert seen == [torch.float32] * 2
