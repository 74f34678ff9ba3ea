from lexdiff.cli import main

main()
