from square_ai.cli import main

main()
