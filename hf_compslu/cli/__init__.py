"""The `compslu` command: one module a subcommand, each importing its heavy parts on use."""
