import argparse
import importlib
import pkgutil
import sys
import time
import traceback

from benchmarks import jobs


def main() -> None:
    names = [module.name for module in pkgutil.iter_modules(jobs.__path__)]
    parser = argparse.ArgumentParser("python -m benchmarks")
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"of {', '.join(names)}; all by default")
    parser.add_argument("--full", action="store_true", help="use the largest inputs, which take far longer")
    given = parser.parse_args()
    if failed := [name for name in given.names or names if not _ran(name, given.full)]:
        sys.exit(f"\nFailed: {', '.join(failed)}")


def _ran(name: str, full: bool) -> bool:
    print(f"\n{name}", flush=True)
    began = time.monotonic()
    try:
        for row in importlib.import_module(f"{jobs.__name__}.{name}").run(full):
            print(row, flush=True)
    except Exception:
        traceback.print_exc()
        return False
    print(f"  ({time.monotonic() - began:.0f} s)")
    return True


main()
