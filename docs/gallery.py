"""Run every lesson and put one picture from each, and the ten for slides, in docs/images/."""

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
    "forward_mode": "forward_mode.svg",
    "animation": "animation.gif",
}


def run_lesson(lesson: str, folder: Path) -> Path:
    """Run the lesson in this folder, and return the folder that it wrote its pictures to."""
    subprocess.run(
        [sys.executable, "-m", f"demos.{lesson}"],
        cwd=folder,
        env=os.environ | {"PYTHONPATH": str(DOCS.parent)},
        stdout=subprocess.DEVNULL,
        check=True,
    )
    return folder / "out"


def main() -> None:
    (DOCS / "images").mkdir(exist_ok=True)
    with TemporaryDirectory() as folder:
        slides = run_lesson("lectures", Path(folder))
        shutil.copytree(slides, DOCS / "images" / "lectures", dirs_exist_ok=True)
        for lesson, name in PICTURES.items():
            picture = run_lesson(lesson, Path(folder)) / name
            target = DOCS / "images" / f"{lesson}{picture.suffix}"
            if picture.suffix == ".png":
                with Image.open(picture) as image:  # 256 colours make a much smaller file
                    image.quantize().save(target, optimize=True)
            else:
                shutil.copyfile(picture, target)
            print(f"Wrote docs/images/{target.name}")


if __name__ == "__main__":
    main()
