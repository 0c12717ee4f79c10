from chinwag.ops.cli import main

main(prog_name="chinwag")
