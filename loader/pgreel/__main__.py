from pgreel.cli import main

main()
