import argparse
import importlib
import pkgutil

from benchmarks import jobs


def main() -> None:
    names = [module.name for module in pkgutil.iter_modules(jobs.__path__)]
    parser = argparse.ArgumentParser("python -m benchmarks")
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"of {', '.join(names)}; all by default")
    for name in parser.parse_args().names or names:
        print(f"\n{name}")
        for row in importlib.import_module(f"{jobs.__name__}.{name}").run():
            print(row, flush=True)


main()
