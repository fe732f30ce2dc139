from evalapp.cli import main

main(prog_name="evalapp")
