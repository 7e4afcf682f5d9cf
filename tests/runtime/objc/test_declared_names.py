"""Every function, variable and class that the public headers declare can be linked."""

import json
import subprocess

OBJECTIVE_C = ["clang-19", "-fobjc-runtime=gnustep-2.2", "-fblocks", "-w"]


def compile_text(text, *options):
    done = subprocess.run(
        [*OBJECTIVE_C, *options, "-x", "objective-c", "-"], input=text, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def declarations(text, *options):
    """The compiler's own list of what the text declares at its top level."""
    tree = json.loads(compile_text(text, *options, "-fsyntax-only", "-Xclang", "-ast-dump=json"))
    return [node for node in tree["inner"] if not node.get("isImplicit")]


def is_exported(node):
    kinds = {child["kind"] for child in node.get("inner", [])}
    return node["kind"] in ("FunctionDecl", "VarDecl") and "VisibilityAttr" in kinds


def test_every_declared_name_links(source, build, tmp_path):
    root = source / "runtime/include"
    text = "".join(f"#include <{path.relative_to(root)}>\n" for path in sorted(root.rglob("*.h")))
    nodes = declarations(text, f"-I{root}")
    names = {node["name"] for node in nodes if is_exported(node)}
    # A class that is only named by @class has no members, attributes or superclass.
    classes = {
        node["name"]
        for node in nodes
        if node["kind"] == "ObjCInterfaceDecl" and ("inner" in node or "name" in node["super"])
    }
    assert {"objc_msgSend", "objc_enumerateClasses", "objc_proxy_lookup", "Object"} <= names | classes

    text += "void* names[] = {" + "".join(f"(void*)&{name}," for name in sorted(names)) + "};\n"
    text += "int main(void) { return " + " || ".join(f"!(id)[{name} self]" for name in sorted(classes)) + "; }"
    libraries = build / "lib"
    linking = [f"-L{libraries}", "-limpel", "-limpel-nsobject", "-fuse-ld=lld", "-o", tmp_path / "names"]
    compile_text(text, f"-I{root}", *linking)
