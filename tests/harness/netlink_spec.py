# SPDX-License-Identifier: GPL-2.0
"""Check a netlink spec against the kernel's schema and against its C header.

usage: netlink_spec.py SPEC SCHEMA_FOLDER HEADER
"""

import re
import sys
from pathlib import Path

import jsonschema
import yaml


def numbered(prefix, items, value):
    """Yield C names and values, counting on from value as a C enum does."""
    for item in items:
        item = item if isinstance(item, dict) else {"name": item}
        value = item.get("value", value)
        yield f"{prefix}{item['name']}", value
        value += 1


def spec_constants(spec):
    """Return every constant that the header must have, by its C name."""
    pairs = [("family-name", spec["name"]), ("family-version", spec["version"])]
    for item in spec["definitions"]:
        if item["type"] == "const":
            pairs.append((item["name"], item["value"]))
        else:
            pairs += numbered(f"{item['name']}-", item["entries"], item.get("value-start", 0))
    for attributes in spec["attribute-sets"]:
        if "subset-of" not in attributes:
            pairs += numbered("a-", attributes["attributes"], 1)
    pairs += numbered("cmd-", spec["operations"]["list"], 1)
    pairs += [(f"mcgrp-{group['name']}", group["name"]) for group in spec["mcast-groups"]["list"]]
    return {f"{spec['name']}_{name}".upper().replace("-", "_"): value for name, value in pairs}


def header_constants(text):
    """Return the header's macros and enumerators, without the enums' bounds."""
    text = re.sub(r"/\*.*?\*/", "", text, flags=re.S)
    found = {name: yaml.safe_load(value)
             for name, value in re.findall(r"^#define (\w+)[ \t]+(\S+)", text, re.M)}
    for body in re.findall(r"enum[\w\s]*\{(.*?)\}", text, re.S):
        entries = re.findall(r"^\t([A-Z]\w+)(?<!_MAX)(?: = (\d+))?,", body, re.M)
        found.update(numbered("", [{"name": name, "value": int(value)} if value else name
                                   for name, value in entries], 0))
    return found


def unknown_attributes(spec):
    """Yield the attributes that a subset or an operation names, and its set lacks."""
    sets = {item["name"]: {attribute["name"] for attribute in item["attributes"]}
            for item in spec["attribute-sets"]}
    for item in spec["attribute-sets"]:
        yield from sets[item["name"]] - sets[item.get("subset-of", item["name"])]
    for operation in spec["operations"]["list"]:
        messages = [operation.get(mode, {}).get(way, {})
                    for mode in ("do", "dump") for way in ("request", "reply")]
        for message in messages + [operation.get("event", {})]:
            yield from (name for name in message.get("attributes", [])
                        if name not in sets[operation["attribute-set"]])


def problems(spec_file, schemas, header):
    """Yield a line for each thing that is wrong."""
    spec = yaml.safe_load(spec_file.read_text())
    schema = yaml.safe_load((schemas / f"{spec['protocol']}.yaml").read_text())
    for error in jsonschema.Draft7Validator(schema).iter_errors(spec):
        yield f"{'/'.join(map(str, error.path))}: {error.message}"
    for name in unknown_attributes(spec):
        yield f"{name} is used but not defined"
    want, have = spec_constants(spec), header_constants(header.read_text())
    for name in sorted(want.keys() | have.keys()):
        if want.get(name) != have.get(name):
            yield f"{name} is {want.get(name)} in the spec and {have.get(name)} in the header"


if __name__ == "__main__":
    sys.exit("\n".join(problems(*map(Path, sys.argv[1:]))) or 0)
