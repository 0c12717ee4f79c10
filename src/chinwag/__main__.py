"""Runs the command line for `python -m chinwag`."""

from chinwag.ops.cli import main

main(prog_name="chinwag")
