"""The `cnskb` command. Heavy modules are imported inside the commands, so that `--help` is instant."""
