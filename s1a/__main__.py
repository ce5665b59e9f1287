from s1a.cli import main

main()
