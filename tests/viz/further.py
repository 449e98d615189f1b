"""Five lecture graphs that were written after the layout was tuned on demos/lectures.py."""

from autograd import Value, dot, log, maximum, mean, sigmoid, softmax, take, tanh, total, where


def weights(**numbers):
    return [Value(x, name, role="parameter") for name, x in numbers.items()]


def gru_cell():
    x, before = Value(0.8, "x_t", role="input"), Value(-0.3, "h_{t-1}", role="input")
    z = sigmoid(dot(weights(W_z=0.4, U_z=-0.6), [x, before])).named("z_t")
    r = sigmoid(dot(weights(W_r=0.7, U_r=0.2), [x, before])).named("r_t")
    candidate = tanh(dot(weights(W_n=1.1, U_n=0.5), [x, r * before])).named("n_t")
    h = ((1 - z) * before + z * candidate).named("h_t")
    return ((h - 0.5) ** 2).named("L")


def tied_autoencoder():
    xs = [Value(x, f"x_{i}", role="input") for i, x in enumerate([0.9, -0.4, 0.2], 1)]
    ws = weights(w_1=0.6, w_2=-0.3, w_3=0.1)
    code = tanh(dot(ws, xs)).named("code")
    rebuilt = [(w * code).named(f"r_{i}") for i, w in enumerate(ws, 1)]
    return mean([(r - x) ** 2 for r, x in zip(rebuilt, xs)]).named("loss")


def rnn_with_a_loss_at_each_step():
    """With no roles, as most people write it."""
    w, u, v, h = Value(0.9, "w"), Value(0.4, "u"), Value(1.5, "v"), Value(0.1, "h0")
    losses = []
    for t, (x, y) in enumerate([(1, 0.5), (-1, 0), (0.5, 1)], 1):
        h = tanh(w * h + u * Value(x, f"x{t}")).named(f"h{t}")
        losses.append(((v * h - y) ** 2).named(f"L{t}"))
    return total(losses).named("L")


def negative_sampling():
    table = [weights(cat1=0.2, cat2=-0.5), weights(dog1=0.7, dog2=0.1)]
    word = take(table, 1)
    near = dot(word, weights(bark1=0.9, bark2=0.3)).named("s_pos")
    far = dot(word, weights(tax1=-0.2, tax2=0.8)).named("s_neg")
    return (-log(sigmoid(near)) - log(sigmoid(-far))).named("J")


def mixture_of_experts_with_huber_loss():
    x = Value(1.5, "x", role="input")
    gates = softmax([w * x for w in weights(a1=0.3, a2=-0.2, a3=0.5)])
    experts = [
        maximum(w * x, -x, 0).named(f"e{i}") for i, w in enumerate(weights(w1=1, w2=-2, w3=0.4), 1)
    ]
    y = dot([g.named(f"g{i}") for i, g in enumerate(gates, 1)], experts).named("y")
    miss = (y - 3).named("r")
    return where(abs(miss) < 1, 0.5 * miss**2, abs(miss) - 0.5).named("L")


FURTHER = [
    gru_cell,
    tied_autoencoder,
    rnn_with_a_loss_at_each_step,
    negative_sampling,
    mixture_of_experts_with_huber_loss,
]
