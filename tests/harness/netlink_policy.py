# SPDX-License-Identifier: GPL-2.0
"""Write netlink/policy.c and netlink/policy.h from the family's spec.

usage: netlink_policy.py SPEC FOLDER

The kernel's generator would give each operation a policy of its own, and so
refuse attributes that released programs may send to any look-up.
"""

import sys
from pathlib import Path
from typing import Any

import yaml

Spec = dict[str, Any]

NOTICE = "/* Generated from Documentation/netlink/ib_at.yaml by tests/harness/netlink_policy.py. */"
# Each policy takes what any of its operations does.
OPERATIONS = {"lookup": ["resolve", "path", "reverse", "verify", "owner-get", "membership-get"],
              "gid": ["mac-get", "cache-flush"]}


def c_name(attribute: str) -> str:
    """Return the attribute's enumerator."""
    return "IB_AT_A_" + attribute.upper().replace("-", "_")


def rule(attribute: Spec) -> str:
    """Return the initialiser of one attribute's policy."""
    kind, checks = "NLA_" + attribute["type"].upper(), attribute.get("checks", {})
    if attribute["type"] == "nest":
        return f"NLA_POLICY_NESTED(ib_at_{attribute['nested-attributes']}_policy)"
    forms = {
        (): "{{ .type = {kind} }}",
        ("exact-len",): "NLA_POLICY_EXACT_LEN({exact-len})",
        ("max",): "NLA_POLICY_MAX({kind}, {max})",
        ("max", "min"): "NLA_POLICY_RANGE({kind}, {min}, {max})",
        ("max-len", "min-len"): "NLA_POLICY_RANGE({kind}, {min-len}, {max-len})",
    }
    return forms[tuple(sorted(checks))].format(kind=kind, **checks)


def policies(spec: Spec) -> dict[str, list[Spec]]:
    """Return each policy's attributes, in the order of their numbers."""
    sets = {item["name"]: item["attributes"] for item in spec["attribute-sets"]}
    requests = {item["name"]: (item.get("do") or item.get("dump", {})).get("request")
                for item in spec["operations"]["list"]}
    names = {"target": {item["name"] for item in sets["target"]}}
    for policy, operations in OPERATIONS.items():
        names[policy] = {name for item in operations for name in requests[item]["attributes"]}
    return {policy: [item for item in sets[spec["name"]] if item["name"] in taken]
            for policy, taken in names.items()}


def write(spec_file: Path, folder: Path) -> None:
    """Write both files."""
    source = ["// SPDX-License-Identifier: GPL-2.0", NOTICE, "", '#include "netlink/policy.h"']
    header = ["/* SPDX-License-Identifier: GPL-2.0 */", NOTICE, "#ifndef IB_AT_NETLINK_POLICY_H",
              "#define IB_AT_NETLINK_POLICY_H", "", "#include <net/netlink.h>", "",
              '#include "uapi/ib_at_netlink.h"', ""]
    for policy, attributes in policies(yaml.safe_load(spec_file.read_text())).items():
        array = f"const struct nla_policy ib_at_{policy}_policy"
        array += f"[{c_name(attributes[-1]['name'])} + 1]"
        header.append(f"extern {array};")
        source += ["", array + " = {"]
        source += [f"\t[{c_name(item['name'])}] = {rule(item)}," for item in attributes] + ["};"]
    (folder / "policy.c").write_text("\n".join(source + [""]))
    (folder / "policy.h").write_text("\n".join(header + ["", "#endif", ""]))


if __name__ == "__main__":
    write(*map(Path, sys.argv[1:]))
