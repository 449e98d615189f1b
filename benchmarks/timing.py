"""Timing rivals in turn, so that a busy moment does not fall on one of them alone."""

import gc
import time


def best_times(jobs, rounds=7, calls=1):
    """For each named job, the seconds a call took in its best round."""
    times = dict.fromkeys(jobs, float("inf"))
    for _ in range(rounds):
        for name, job in jobs.items():
            gc.collect()
            start = time.perf_counter()
            for _ in range(calls):
                job()
            times[name] = min(times[name], (time.perf_counter() - start) / calls)
    return times


def duration(seconds):
    for unit, size in (("s", 1), ("ms", 1e-3), ("µs", 1e-6)):
        if seconds >= size * 0.9995 or unit == "µs":
            return f"{seconds / size:.3g} {unit}"


def print_table(header, rows):
    print(f"| {' | '.join(header)} |\n{'|---' * len(header)}|")
    for row in rows:
        print(f"| {' | '.join(row)} |", flush=True)
    print()
