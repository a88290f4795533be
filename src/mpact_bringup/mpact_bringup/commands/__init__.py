"""One module a command, one package a group; `mpact_bringup.cli` says what a module holds."""
