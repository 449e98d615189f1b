import pickle
import sys
from concurrent.futures import ThreadPoolExecutor

import autograd as ag
import nn
import viz


def job(seed):
    """A little of everything, on a graph that no other thread has."""
    model = nn.MLP(2, [2 + seed % 3, 1], "tanh", seed=seed)
    history = nn.fit(model, [[0, 1], [1, 0], [1, 1]], [1, 0, 1], epochs=30, batch_size=2, seed=seed)
    loss = nn.mse(model([0.5, seed]), 1).named("L")
    pickle.loads(pickle.dumps(loss)).backward()
    loss.backward()
    fast = ag.compile(lambda x: model(x) * seed, 2)
    return (
        history.loss,
        [p.grad for p in model.parameters()],
        str(ag.Walk(loss).table()),
        ag.gradcheck(loss).ok,
        ag.hessian(loss, model.parameters()).tolist(),
        fast([1, 2])[1].tolist(),
        viz.draw(loss).svg,
    )


def test_threads_do_not_disturb_each_other():
    alone, interval = [job(seed) for seed in range(12)], sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(4) as pool:
            assert list(pool.map(job, range(12))) == alone
    finally:
        sys.setswitchinterval(interval)
