"""Executes the notebook on standard input, apart from pytest: nbclient leaves a loop open."""

import json
import sys

import nbformat
from nbclient import NotebookClient


def main():
    passing = []

    class Watching(NotebookClient):
        def process_message(self, message, *rest):
            passing.append(message["content"].get("data", {}).get("text/plain", ""))
            return super().process_message(message, *rest)

    notebook = Watching(nbformat.read(sys.stdin, 4), timeout=240).execute()
    json.dump({"notebook": notebook, "passing": passing}, sys.stdout)


if __name__ == "__main__":
    main()
