"""Looks at what an object displays, and at the programs that it has started."""

import json
from html.parser import HTMLParser
from pathlib import Path


class Markup(HTMLParser):
    """The tags, attribute names and texts of some HTML or SVG."""

    def __init__(self, markup):
        super().__init__()
        self.tags, self.attributes, self.texts = [], set(), []
        self.feed(markup)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes.update(name for name, _ in attributes)

    def handle_data(self, data):
        self.texts.append(data)


def shown(thing):
    return Markup(thing._repr_html_())


def followers_of(folder):
    """The ids of the processes that follow the runs in a folder."""
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        try:
            words = (process / "cmdline").read_bytes()
        except OSError:
            continue
        if b"--follow=" in words and bytes(folder) in words:
            found.append(int(process.name))
    return found


def write_run(folder, losses, **config):
    """A run that has ended, with a loss for each step from 1."""
    folder.mkdir(parents=True)
    run = {
        "state": "finished",
        "config": config,
        "metrics": {"loss": {"step": list(range(1, len(losses) + 1)), "value": losses}},
    }
    (folder / "export.json").write_text(json.dumps({"format": "stepwatch.export", "version": 1, "runs": [run]}))
