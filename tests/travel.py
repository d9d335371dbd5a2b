"""Ways for a value to make a trip."""

import pickle
import subprocess
import sys
from copy import deepcopy
from pathlib import Path

_ANSWER = """import pickle, sys
function, values = pickle.load(sys.stdin.buffer)
pickle.dump(list(map(function, values)), sys.stdout.buffer)"""


def unpickled(value):
    return pickle.loads(pickle.dumps(value))


TRIPS = [unpickled, deepcopy]


def elsewhere(function, values):
    """The function of each value, computed in a fresh process, which has other hashes of strings."""
    sent, root = pickle.dumps((function, values)), Path(__file__).parents[1]
    command = [sys.executable, "-R", "-c", _ANSWER]
    return pickle.loads(
        subprocess.run(command, input=sent, stdout=subprocess.PIPE, cwd=root, check=True).stdout
    )
