"""Each benchmark has a process to itself: a big heap slows every garbage collection."""

import os
import platform
import subprocess
import sys

ALL = ("engine", "gpt", "training", "models", "sums", "cliffs", "functions", "stepper")

print(f"Python {platform.python_version()}, {platform.machine()}, {os.cpu_count()} cores\n")
for name in sys.argv[1:] or ALL:
    sys.stdout.flush()
    subprocess.run([sys.executable, "-m", f"benchmarks.{name}"], check=True)
