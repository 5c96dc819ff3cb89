from sixgun_server.cli import main

main()
