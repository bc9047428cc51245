"""torch-levenberg-marquardt, set to take the same steps as ours with its Cholesky solver."""

import numpy as np
import torch
import torch_levenberg_marquardt as tlm

from benchmarks.peers.case import MU, Case, Trainer

torch.set_default_dtype(torch.float64)
torch.set_num_threads(1)


def lm(case: Case) -> Trainer:
    x, y, matrices = torch.tensor(case.x), torch.tensor(case.y), case.matrices

    def run(epochs: int) -> np.ndarray:
        layers = [torch.nn.Linear(matrix.shape[1] - 1, len(matrix)) for matrix in matrices]
        for layer, matrix in zip(layers, matrices, strict=True):
            layer.weight.data = torch.tensor(matrix[:, :-1])
            layer.bias.data = torch.tensor(matrix[:, -1])
        parts = [part for layer in layers for part in (layer, torch.nn.Tanh())]
        module = tlm.training.LevenbergMarquardtModule(
            torch.nn.Sequential(*parts[:-1]),
            # It divides JᵀJ by the number of rows.
            damping_strategy=tlm.damping.StandardDampingStrategy(MU / len(x), min_value=1e-20),
            attempts_per_step=30,
            solve_method="cholesky",
        )
        for _ in range(epochs):
            module.training_step(x, y)
        trained = [torch.column_stack([layer.weight, layer.bias]).ravel() for layer in layers]
        return torch.cat(trained).detach().numpy()

    return run
