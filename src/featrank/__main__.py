from featrank.cli import main

main()
