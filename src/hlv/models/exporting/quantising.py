"""A program that turns the matrices of an ONNX file's encoder into int8, in place: `python THIS FILE`.

It has a process of its own, because ONNX Runtime's quantiser sets up the root logger.
"""

import sys
from pathlib import Path


def quantise(path: Path) -> None:
    import onnx
    from onnxruntime.quantization import quantize_dynamic

    graph, weights = onnx.load(path), path.with_name(f"{path.name}.data")
    is_large = weights.exists()
    weights.unlink(missing_ok=True)
    # The head is small, and would magnify its own rounding.
    head = [node.name for node in graph.graph.node if node.name.startswith("/head/")]
    quantize_dynamic(
        graph,
        path,
        ["MatMul"],
        per_channel=True,
        # On x86 without VNNI, pairs of products are added in 16 bits, which only 7-bit weights never fill.
        reduce_range=True,
        nodes_to_exclude=head,
        use_external_data_format=is_large,
    )


if __name__ == "__main__":
    quantise(Path(sys.argv[1]))
