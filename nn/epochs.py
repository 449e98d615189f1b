"""What `fit` records of each epoch. Pickles find the class by this module's name."""

from dataclasses import dataclass, field


@dataclass(repr=False)
class History:
    """One number an epoch. `loss` is the mean over the rows, each as its batch met it."""

    loss: list[float] = field(default_factory=list)
    val_loss: list[float] = field(default_factory=list)
    val_accuracy: list[float] = field(default_factory=list)
    interrupted: bool = False

    def latest(self) -> str:
        lists = {name: getattr(self, name) for name in ("loss", "val_loss", "val_accuracy")}
        return ", ".join(f"{name} {found[-1]:.4g}" for name, found in lists.items() if found)

    def __repr__(self) -> str:
        return f"<History of {len(self.loss)} epochs{': ' * bool(self.loss)}{self.latest()}>"
