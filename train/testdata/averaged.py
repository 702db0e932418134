"""Prints what TestAFitAgreesWithPyTorch expects: a fit with AdamW, a schedule, accumulation and an average."""

import torch
from torch.optim import lr_scheduler, swa_utils


def main() -> None:
    torch.set_default_dtype(torch.float64)
    model = torch.nn.Linear(2, 1, bias=False)
    torch.nn.init.ones_(model.weight)
    optimizer = torch.optim.AdamW(model.parameters(), lr=0.1)
    rise = lr_scheduler.LinearLR(optimizer, 1 / 3, total_iters=2)
    fall = lr_scheduler.CosineAnnealingLR(optimizer, 7, eta_min=0.01)
    schedule = lr_scheduler.SequentialLR(optimizer, [rise, fall], [3])
    averaged = swa_utils.AveragedModel(model, multi_avg_fn=swa_utils.get_ema_multi_avg_fn(0.8))
    for step in range(10):
        x = torch.sin(torch.arange(10.0) + 10 * step).reshape(5, 2)
        optimizer.zero_grad()
        torch.mean((model(x) - 1) ** 2).backward()
        optimizer.step()
        schedule.step()
        averaged.update_parameters(model)
    print(model.weight.tolist(), [p.tolist() for p in averaged.parameters()])


if __name__ == "__main__":
    main()
