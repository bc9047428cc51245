"""Hydra's command-line options. Its own parser cannot be built on Python 3.14."""

import argparse

_INFO = ("all", "config", "defaults", "defaults-tree", "plugins", "searchpath")


def hydra_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(add_help=False)
    add = parser.add_argument
    add("overrides", nargs="*", help="settings, each written KEY=VALUE")
    add("--help", "-h", action="store_true", help="show this help")
    add("--hydra-help", action="store_true", help="show Hydra's help")
    add("--run", "-r", action="store_true", help="train one network (the default)")
    add("--multirun", "-m", action="store_true", help="train every combination, with no report")
    add("--cfg", "-c", choices=("job", "hydra", "all"), help="show the job, hydra or all settings")
    add("--resolve", action="store_true", help="with --cfg, fill in the interpolations")
    add("--package", "-p", help="with --cfg, show this part alone")
    add("--info", "-i", choices=_INFO, nargs="?", const="all", help=f"show {', '.join(_INFO)}")
    add("--config-dir", "-cd", help="a folder of your own configs")
    add("--config-name", "-cn", help="your own root config")
    add("--config-path", "-cp", help="a folder to use in place of the shipped configs")
    add("--shell-completion", "-sc", action="store_true", help="set up Hydra's tab completion")
    return parser
