"""The command line. Each command's module loads only when it is called."""

import atexit
import gc
import logging
import sys
from collections.abc import Sequence

from cyclopts import App, CycloptsError, Parameter

from pavekit import __version__
from pavekit.cli.console import spell_missing_symbols
from pavekit.errors import InputError, unknown

COMMANDS = {
    "demo": ("demo:demo", "Fit, validate, predict and report on the bundled asphalt specimens."),
    "app": ("app:app", "Open the web app on this machine."),
    "inspect": ("inspect:inspect", "Show how a spreadsheet is read."),
    "fit": ("fit:fit", "Learn a property from past tests, and measure the error on unseen mixes."),
    "predict": ("predict:predict", "Predict untested mixes, with intervals and the chance of passing."),
    "formula": ("formula:formula", "Turn a model into a short formula."),
    "design": ("design:design", "Search for mixes that meet a brief, or for the next to try."),
    "marshall": ("marshall:marshall", "Complete a Marshall design from the lab's sheet."),
    "verify": ("verify:verify", "Predict an optimum binder content, then confirm it with few specimens."),
    "blend": ("blend:blend", "Proportion stockpiles to meet a gradation band."),
    "pay": ("pay:pay", "Work out percent within limits and the pay factor."),
    "spec": ("spec:app", "List, show and copy specifications."),
    "radar": ("radar:app", "Turn radar files into density per pass."),
    "roll": ("roll:app", "Advise a roller when to stop."),
    "study": ("study:study", "Reproduce a paper, and set its figures beside those on unseen mixes."),
}


def build_app() -> App:
    app = App(
        name="pavekit",
        help="From mix to mat. Every number says how far to trust it.",
        version=__version__,
        default_parameter=Parameter(negative=()),
        result_action="return_value",
        suppress_keyboard_interrupt=False,
    )
    for order, (name, (home, summary)) in enumerate(COMMANDS.items()):
        app.command(f"pavekit.cli.{home}", name=name, help=summary, sort_key=order)
    return app


def run(arguments: Sequence[str]) -> int:
    """Run one command; returns 0 when the job was done, 2 for bad input and 130 when interrupted."""
    try:
        if arguments and arguments[0] not in COMMANDS and not arguments[0].startswith("-"):
            raise unknown("command", arguments[0], COMMANDS)  # cyclopts would import every command to say so
        build_app()(list(arguments), exit_on_error=False)
    except CycloptsError:  # cyclopts has printed it
        return 2
    except BrokenPipeError:  # the reader, such as `head`, has all that it wants
        return 0
    except (InputError, OSError) as error:
        print(f"pavekit: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("pavekit: interrupted.", file=sys.stderr)
        return 130
    return 0


def main() -> None:
    spell_missing_symbols()
    # Importing numpy and pandas makes many objects and no garbage; sweeping them is a fifth of a short command.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    logging.basicConfig(format="%(message)s")
    sys.exit(run(sys.argv[1:]))
