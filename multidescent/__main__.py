from .paper import main

main()
