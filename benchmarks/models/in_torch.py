"""The models of `in_values.py` in PyTorch. Each returns the mean loss of a batch of rows."""

import torch
from torch import nn
from torch.nn import functional as F

from benchmarks import gpt


class Classifier(nn.Sequential):
    def forward(self, rows):
        return F.cross_entropy(super().forward(rows[:, :-1]), rows[:, -1].long())


def Embedding():
    return Classifier(
        nn.Embedding(27, 10), nn.Flatten(), nn.Linear(30, 64), nn.Tanh(), nn.Linear(64, 27)
    )


class Recurrent(nn.Module):
    def __init__(self):
        super().__init__()
        self.table = nn.Embedding(27, 16)
        self.rnn = nn.RNN(16, 32, bias=False, batch_first=True)
        self.readout = nn.Linear(32, 27)

    def forward(self, rows):
        hs, _ = self.rnn(self.table(rows[:, :-1]))
        return F.cross_entropy(self.readout(hs).flatten(0, 1), rows[:, 1:].flatten())


def Dropping(p=0.2):
    return Classifier(
        *(nn.Linear(20, 64), nn.ReLU(), nn.Dropout(p)),
        *(nn.Linear(64, 64), nn.ReLU(), nn.Dropout(p)),
        nn.Linear(64, 3),
    )


def Convolution():
    return Classifier(
        nn.Unflatten(1, (1, 8, 8)),
        *(nn.Conv2d(1, 4, 3), nn.ReLU(), nn.MaxPool2d(2)),
        *(nn.Flatten(), nn.Linear(36, 10)),
    )


class Normalised(Classifier):
    def __init__(self):
        norm = nn.BatchNorm1d(32, track_running_stats=False)
        super().__init__(nn.Linear(10, 32, bias=False), norm, nn.Tanh(), nn.Linear(32, 3))

    def forward(self, rows):
        return super().forward(rows.view(-1, 11))


class Transformer(nn.Module):
    def __init__(self):
        super().__init__()
        self.W = nn.ParameterList(torch.empty(shape) for shape in gpt.SHAPES.values())

    def forward(self, rows):
        letters, places, *projections, mix, up, down, readout = self.W
        tokens, targets = rows[0, :-1], rows[0, 1:]

        def norm(x):
            return F.rms_norm(x, (gpt.WIDTH,), eps=1e-5)

        x = norm(F.embedding(tokens, letters) + places[: len(tokens)])
        h = norm(x)
        heads = [
            F.linear(h, W).view(1, -1, gpt.HEADS, gpt.HEAD).transpose(1, 2) for W in projections
        ]
        heard = F.scaled_dot_product_attention(*heads, is_causal=True)
        x = x + F.linear(heard.transpose(1, 2).reshape(x.shape), mix)
        x = x + F.linear(F.linear(norm(x), up).relu(), down)
        return F.cross_entropy(F.linear(x, readout), targets)
