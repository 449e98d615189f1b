"""The entry of the `gradwalk` command, which `python -m viz` also runs."""

import sys

import autograd


def main() -> int:
    if not hasattr(autograd, "Walk"):
        place = autograd.__file__ or autograd.__path__[0]
        print(
            f"gradwalk: `import autograd` finds {place}, which is not gradwalk's. "
            "If it is HIPS's, run `pip uninstall -y autograd` and install gradwalk again",
            file=sys.stderr,
        )
        return 2
    from viz import cli  # which needs our autograd

    return cli.main()


if __name__ == "__main__":
    sys.exit(main())
