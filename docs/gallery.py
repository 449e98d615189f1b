"""Run every lesson and put one picture from each in docs/images/."""

import os
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image

DOCS = Path(__file__).resolve().parent
PICTURES = {
    "xor": "xor_1_1.svg",
    "regression": "regression.png",
    "neuron": "neuron.svg",
    "gates": "gates.png",
    "matrix_form": "matrix_form.png",
    "two_two_two": "two_two_two.svg",
    "iris": "iris.svg",
    "digits": "digits.png",
    "vanishing": "vanishing.png",
}


def run_lesson(lesson: str, folder: Path) -> Path:
    """Run the lesson in this folder, and return the path of its picture for the gallery."""
    subprocess.run(
        [sys.executable, "-m", f"demos.{lesson}"],
        cwd=folder,
        env=os.environ | {"PYTHONPATH": str(DOCS.parent)},
        stdout=subprocess.DEVNULL,
        check=True,
    )
    return folder / "out" / PICTURES[lesson]


def main() -> None:
    (DOCS / "images").mkdir(exist_ok=True)
    with TemporaryDirectory() as folder:
        for lesson in PICTURES:
            picture = run_lesson(lesson, Path(folder))
            target = DOCS / "images" / f"{lesson}{picture.suffix}"
            if picture.suffix == ".png":
                with Image.open(picture) as image:  # 256 colours make a much smaller file
                    image.quantize().save(target, optimize=True)
            else:
                shutil.copyfile(picture, target)
            print(f"Wrote docs/images/{target.name}")


if __name__ == "__main__":
    main()
