from chinwag.cli import main

main(prog_name="chinwag")
