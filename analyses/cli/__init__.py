"""The `monoflow` command."""

import argparse
import json

import analyses
import graph


def main() -> int:
    parser = argparse.ArgumentParser(prog="monoflow")
    parser.add_argument("command", choices=["infer"])
    parser.add_argument("models", nargs="+")
    parser.add_argument("--json", action="store_true", required=True)
    parser.add_argument("--aggressive", action="store_true")
    parser.add_argument("--assume", action="append", default=[])
    args = parser.parse_args()
    for model in args.models:
        result = analyses.infer_shapes(graph.load(model), assume=args.assume, aggressive=args.aggressive)
        print(json.dumps(result.to_json() | {"model": model}))
    return 0
