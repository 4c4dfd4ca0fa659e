"""Turn a checkpoint into the bundled model: python -m recipe.export CHECKPOINT MODEL"""

import io
import sys
from pathlib import Path

import numpy as np
import onnx
import torch
from onnx import helper, numpy_helper
from torch.nn.utils.fusion import fuse_conv_bn_eval, fuse_linear_bn_eval

from earmark.decoding.decoder import Decoder
from earmark.features import network as features
from earmark.model import Model
from earmark.scoring.network import LABELS, BundledScorer
from recipe.network import AFTER, BEFORE, Network
from recipe.train import spectra

DECODER = Decoder(penalty=120)
COMPONENTS = 48
#: In nats, against speech and a male voice. The mixes hold more noise, and less real music, than broadcasts do.
PRIORS = {
    "music": 0.7,
    "speech+music": 0.3,
    "laughter": 0.5,
    "applause": -1.0,
    "noise": -1.3,
    "silence": -1.3,
    "female": -2.0,
}


def fold(network: Network) -> None:
    """Merge each batch normalisation into its layer, and round the weights to what a byte can hold."""
    for layer in (*network.front, network.project, *network.blocks):
        fuse = fuse_conv_bn_eval if isinstance(layer[0], torch.nn.Conv2d) else fuse_linear_bn_eval
        layer[0], layer[1] = fuse(layer[0], layer[1]), torch.nn.Identity()
        if isinstance(layer[0], torch.nn.Linear):
            steps, scale = in_bytes(layer[0].weight.detach().numpy())
            layer[0].weight.data = torch.from_numpy(steps * scale)


def in_bytes(weight: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    scale = np.abs(weight).max(axis=1, keepdims=True) / 127 + np.float32(1e-20)
    return np.round(weight / scale).astype(np.int8), scale


def shrink(graph: onnx.GraphProto) -> None:
    """Store the large matrices as bytes. Every index and user's model carries them; loading expands them."""
    for tensor in list(graph.initializer):
        if len(tensor.dims) == 2 and min(tensor.dims) >= 64:
            name = tensor.name
            steps, scale = in_bytes(numpy_helper.to_array(tensor))
            graph.initializer.remove(tensor)
            graph.initializer.append(numpy_helper.from_array(steps, f"{name}.steps"))
            graph.initializer.append(numpy_helper.from_array(scale, f"{name}.scale"))
            graph.node.insert(0, helper.make_node("Mul", [f"{name}.float", f"{name}.scale"], [name]))
            graph.node.insert(
                0, helper.make_node("Cast", [f"{name}.steps"], [f"{name}.float"], to=onnx.TensorProto.FLOAT)
            )


def principal_components(network: Network, shard: Path) -> np.ndarray:
    """The basis of the compact embeddings, from one shard of mixes. Half-whitened, so that detail counts too."""
    with torch.no_grad():
        embedding = torch.cat([network(part)[1] for part in spectra(np.load(shard)).split(16)])
    seconds = embedding.unflatten(1, (-1, 10)).mean(dim=2).flatten(0, 1).double().numpy()
    variances, vectors = np.linalg.eigh(np.cov(seconds.T))
    directions = (vectors / variances**0.25)[:, : -COMPONENTS - 1 : -1]
    return np.vstack([-seconds.mean(axis=0) @ directions, directions]).astype(np.float16)


def export(network: Network, basis: np.ndarray) -> features.Network:
    """The network as ONNX, checked against PyTorch on a signal long enough to take several blocks."""
    fold(network)
    content = io.BytesIO()
    names = {"input_names": ["spectrum"], "output_names": ["logits", "embedding"]}
    axes = {"spectrum": {1: "spectrum_frames"}, "logits": {1: "frames"}, "embedding": {1: "frames"}}
    torch.onnx.export(
        network, torch.zeros(1, 400, 80), content, dynamo=False, opset_version=17, dynamic_axes=axes, **names
    )
    proto = onnx.load_from_string(content.getvalue())
    shrink(proto.graph)
    exported = features.Network(proto.SerializeToString(), BEFORE, AFTER, basis)

    rng = np.random.default_rng(0)
    spectrum = (rng.normal(-12, 2, (12_000, 80)) + rng.normal(0, 3, (600, 1)).repeat(20, axis=0)).astype(np.float32)
    with torch.no_grad():
        logits, embedding = network(torch.from_numpy(spectrum)[None])
    rows = np.concatenate(list(exported.hear([spectrum])))
    np.testing.assert_allclose(rows[:, : features.LEVEL], logits[0], atol=2e-3)
    np.testing.assert_allclose(rows[:, features.EMBEDDING], embedding[0], atol=2e-3)
    return exported


def main(checkpoint: Path, output: Path) -> None:
    network = Network().eval()
    network.load_state_dict(torch.load(checkpoint, weights_only=True)["average"])
    priors = np.array([PRIORS.get(name, 0) for name in (*LABELS, "female")], np.float32)
    basis = principal_components(network, checkpoint.parent / "shards/0.npy")
    Model(BundledScorer(LABELS, export(network, basis), priors), DECODER).save(output, overwrite=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
