from radlock.cli import main

main()
