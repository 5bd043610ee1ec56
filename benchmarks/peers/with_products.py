"""The limit: only the linear layers' matrix products that hlv computes, each at the best of three tries."""

import time

from turns import end_turn, task

from hlv.core.process import take_over

take_over()  # before torch, so that the limit is measured on the same kind of memory
import torch  # noqa: E402


def fastest(left, right):
    result, times = left @ right, []
    for _ in range(3):
        started = time.perf_counter()
        torch.mm(left, right, out=result)
        times.append(time.perf_counter() - started)
    return min(times)


given = task()
width, inner, rows = given["width"], given["inner"], 1024
dtype = torch.bfloat16 if given["bf16"] else torch.float32
products = []  # how many a layer has, and their factors
for count, inputs, outputs in ((4, width, width), (1, width, inner), (1, inner, width)):
    x, w, g = (
        torch.randn(shape, dtype=dtype) for shape in ((rows, inputs), (outputs, inputs), (rows, outputs))
    )
    products.append((count, x, w.T))
    if given["work"] == "train":
        products += [(count, g, w), (count, g.T, x)]
end_turn()
while True:
    layer = sum(count * fastest(left, right) for count, left, right in products)
    end_turn(layer / rows * given["rows_a_turn"])
