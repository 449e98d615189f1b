"""Lesson 6. Three species of iris from four measurements.

The data are Edgar Anderson's, published by R. A. Fisher in 1936, as scikit-learn ships them.
"""

import numpy as np
from sklearn.datasets import load_iris

import nn
import viz
from demos.lesson import heading, save, say, table

IRIS = load_iris()
X, SPECIES = IRIS.data, IRIS.target_names[IRIS.target]
MEASUREMENTS = [name.removesuffix(" (cm)") for name in IRIS.feature_names]

# fmt: off
# Rows of the data. R counts them from 1.
TEST = np.array([116, 127, 133, 137, 117, 79, 91, 23, 12, 56, 52, 148, 19, 11, 51,
                 37, 46, 70, 45, 82, 78, 59, 106, 28, 101, 112, 134, 75, 95, 7]) - 1
PUBLISHED = [
    ([[-3.04, -20.04, 23.31, 66.39], [19.75, 59.04, -70.79, -38.63], [8.73, 12.52, -23.52, -54.08]],
     [-152.29, 7.24, 118.10]),
    ([[-188.32, 174.62, -1.16], [-82.32, -73.99, 109.73], [270.90, -101.17, -109.79]],
     [21.47, 92.45, -113.85]),
]
# fmt: on
TRAIN = np.setdiff1d(np.arange(len(X)), TEST)
SCALED = (X - X[TRAIN].mean(axis=0)) / X[TRAIN].std(axis=0)  # the test rows have no say in it
SEEDS = 10


def train(hidden: list[int], seed: int) -> nn.MLP:
    model = nn.MLP(4, [*hidden, 3], activation="sigmoid", output="softmax", seed=seed)
    rows, species = SCALED[TRAIN], SPECIES[TRAIN]
    nn.fit(model, rows, species, "cross_entropy", "adam", lr=0.05, epochs=1000, progress=False)
    return model


def right(model: nn.MLP, rows: np.ndarray) -> int:
    return int(np.sum(model.classify(SCALED[rows]) == SPECIES[rows]))


def published_network() -> None:
    heading("A network that R's nnet fitted")
    say(f"""Fisher's {len(X)} flowers: {len(TRAIN)} to learn from and {len(TEST)} to test. The
        network has three sigmoid neurons, then a softmax that gives each species a probability.""")
    model = nn.MLP.from_weights(PUBLISHED, activation="sigmoid", output="softmax")
    say(model.summary())
    guesses = IRIS.target_names[model.classify(X)]
    say(f"It gets {np.sum(guesses[TEST] == SPECIES[TEST])}/{len(TEST)} test flowers right.")
    wrong = np.flatnonzero(guesses != SPECIES)
    table(
        ["mistake", "species", "guess"], [(f"row {i + 1}", SPECIES[i], guesses[i]) for i in wrong]
    )


def trained_afresh() -> None:
    heading("From random weights")
    say("""First scale each measurement to mean 0 and spread 1, so that no sigmoid starts out flat.
        Then descend the cross-entropy, −ln of the right species' probability.""")
    models = [train([3], seed) for seed in range(SEEDS)]
    rows = [(seed, right(model, TRAIN), right(model, TEST)) for seed, model in enumerate(models)]
    table(["seed", f"training, of {len(TRAIN)}", f"test, of {len(TEST)}"], rows)
    say(f"{sum(test >= 29 for *_, test in rows)} of {SEEDS} seeds reach 29/30. Seed 0 gave:")
    say(models[0].summary())
    save(viz.network(models[0], inputs=MEASUREMENTS), "iris.svg")


def other_shapes() -> None:
    heading("Does a bigger network do better?")
    rows = []
    for hidden in ([], [1], [3], [10], [30], [8, 8, 8]):
        models = [train(hidden, seed) for seed in range(5)]
        scores = [np.mean([right(model, part) for model in models]) for part in (TRAIN, TEST)]
        rows.append(("-".join(map(str, models[0].sizes)), len(models[0].parameters()), *scores))
    say("Flowers right, as the mean of five seeds:")
    table(["network", "weights", f"training, of {len(TRAIN)}", f"test, of {len(TEST)}"], rows)
    say("""Straight lines nearly separate the species, so size buys little. And one flower is 3% of
        this test: it is too small to rank networks that differ by one.""")


def main() -> None:
    published_network()
    trained_afresh()
    other_shapes()


if __name__ == "__main__":
    main()
