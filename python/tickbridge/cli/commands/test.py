"""`tickbridge test`: runs a project's scripted tests and scenarios with pytest."""

import argparse
import importlib.util
from pathlib import Path

from tickbridge.cli import arguments
from tickbridge.errors import InputError


def add_parser(subparsers: arguments.Subparsers) -> None:
    parser = subparsers.add_parser(
        "test",
        help="run a project's scripted tests and scenarios",
        description="Run scripted tests and scenario files with pytest, but not those among addons "
        "or the results of `explore`. The exit status is 0 if all pass, 1 if one fails, and 2 if "
        "there is none or a file cannot be read.",
    )
    parser.add_argument(
        "tests",
        nargs="*",
        metavar="TEST",
        help="a folder, a file or FILE::NAME (default: the current folder)",
    )
    parser.add_argument("--list", action="store_true", help="name the tests, and run none")
    parser.add_argument("--junit", type=Path, metavar="FILE", help="write JUnit XML")
    parser.add_argument(
        "--copy-to",
        type=Path,
        metavar="FILE",
        help="run nothing, but copy one test file, such as a finding's, and mend its paths",
    )
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    if args.copy_to:
        from tickbridge.testing.scripted.copying import copy_test

        if len(args.tests) != 1:
            raise InputError("--copy-to copies one file. Name exactly one.")
        copy_test(Path(args.tests[0]), args.copy_to)
        print(f"Wrote {args.copy_to}.")
        return 0
    if importlib.util.find_spec("pytest") is None:
        raise InputError(
            'Tests are run by pytest, which is missing: pip install "tickbridge[test]"'
        )
    from tickbridge.cli.pytest_run import run_tests

    return run_tests(args.tests or ["."], only_list=args.list, junit=args.junit)
