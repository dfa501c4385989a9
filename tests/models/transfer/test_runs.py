import numpy as np
import pytest
import torch
from torch import nn

from explicitate.models.transfer.model import five_operations, fold, three_operations
from explicitate.training.transfer.fitting import fit_decision
from explicitate.training.transfer.runs import Chance, Problem, Schedule, dropout_masks, train_runs

SCHEDULE = Schedule(epochs=25, patience=3, batch=16, units=7)
VECTORS = torch.randn(130, 10, generator=torch.Generator().manual_seed(0))
TRUTH = VECTORS[:, 0] * VECTORS[:, 5] + VECTORS[:, 6] > 0.6
PROBLEM = Problem(
    five_operations(VECTORS[:90]), TRUTH[:90], three_operations(VECTORS[90:]), TRUTH[90:]
)


def test_the_five_operations_and_their_folding():
    assert five_operations(torch.tensor([[3.0, 5.0]])).tolist() == [[3, 5, 4, -2, 15]]
    weights = torch.linspace(-1, 2, 25)
    folded = three_operations(VECTORS) @ fold(weights)
    assert torch.allclose(folded, five_operations(VECTORS) @ weights, atol=1e-5)


def test_a_run_is_what_plain_pytorch_makes_of_the_same_random_choices():
    chance, masks = Chance((4,), SCHEDULE), dropout_masks(25, SCHEDULE)
    start = chance.network(25)
    network = nn.Sequential(nn.Linear(25, 7), nn.ReLU(), nn.Linear(7, 1))
    for parameter, value in zip(network.parameters(), start.tensors.values()):
        parameter.data = value.reshape(parameter.shape)
    optimiser = torch.optim.Adagrad(network.parameters(), lr=0.01)
    best, best_epoch, best_logits = -1, 0, None
    for epoch in range(1, SCHEDULE.epochs + 1):
        for rows, offset in chance.epoch(TRUTH[:90].numpy()):
            inputs = PROBLEM.train[rows] * masks[offset : offset + 25 * len(rows)].view(-1, 25)
            optimiser.zero_grad()
            nn.BCEWithLogitsLoss()(network(inputs)[:, 0], TRUTH[rows].float()).backward()
            optimiser.step()
        logits = network(five_operations(VECTORS[90:]))[:, 0].detach()
        f1 = 200 * ((logits > 0) & TRUTH[90:]).sum() / ((logits > 0).sum() + TRUTH[90:].sum())
        if f1 > best:
            best, best_epoch, best_logits = f1, epoch, logits
        if epoch - best_epoch > SCHEDULE.patience:
            break
    trained = train_runs(PROBLEM, [(4,)], SCHEDULE)
    assert best_epoch > 1
    assert (trained.best_epoch.item(), trained.dev_f1.item()) == (best_epoch, pytest.approx(best))
    assert torch.allclose(trained.networks.logits(PROBLEM.dev)[0], best_logits, atol=1e-4)


def test_a_run_is_the_same_alone_as_among_runs_that_stop_at_other_times():
    seeds = [(seed,) for seed in range(6)]
    together = train_runs(PROBLEM, seeds, SCHEDULE)
    assert len(set(together.best_epoch.tolist())) > 2
    for seed, logits in zip(seeds, together.networks.logits(PROBLEM.dev)):
        alone = train_runs(PROBLEM, [seed], SCHEDULE).networks.logits(PROBLEM.dev)[0]
        assert torch.allclose(alone, logits, atol=1e-4)


@pytest.mark.parametrize("truth", [np.arange(100) < 20, np.arange(100) >= 20])
def test_every_epoch_is_balanced_and_drawn_anew(truth):
    chance = Chance((0,), SCHEDULE)
    first, second = (np.concatenate([rows for rows, _ in chance.epoch(truth)]) for _ in range(2))
    assert (len(set(first)), truth[first].sum()) == (40, 20)
    assert set(first) != set(second)


def test_dropout_drops_three_in_ten_and_keeps_the_mean():
    masks = dropout_masks(25, Schedule())
    assert (masks == 0).float().mean() == pytest.approx(0.3, abs=0.01)
    assert masks.mean() == pytest.approx(1, abs=0.02)


def test_the_decision_puts_back_the_prior_that_balancing_hid():
    gold = torch.tensor([0] * 18 + [1] * 2)
    logits = torch.stack([torch.zeros(20), 0.5 + 3.0 * gold])
    decision, macro_f1 = fit_decision(logits, gold, torch.tensor([0.9, 0.1]))
    assert decision.probabilities(logits).argmax(1).tolist() == gold.tolist()
    assert macro_f1 == 100
