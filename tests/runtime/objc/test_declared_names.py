"""Every function, variable and class that the public headers declare can be linked."""

import re
import subprocess

OBJECTIVE_C = ["clang-19", "-fobjc-runtime=gnustep-2.2", "-fblocks", "-w"]


def compile_text(text, *options):
    done = subprocess.run(
        [*OBJECTIVE_C, *options, "-x", "objective-c", "-"], input=text, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_every_declared_name_links(source, build, tmp_path):
    root = source / "runtime/include"
    headers = sorted(root.rglob("*.h"))
    text = "".join(f"#include <{path.relative_to(root)}>\n" for path in headers)
    # In the compiler's dump, a top-level declaration begins at the margin, and its parts are indented.
    dump = compile_text(text, f"-I{root}", "-fsyntax-only", "-Xclang", "-ast-dump")
    exported = r"-(?:Function|Var)Decl [^'\n]* (\w+) '.*\n(?:[| ] .*\n)*?[| ] .*VisibilityAttr"
    names = set(re.findall(exported, dump))
    classes = set(
        re.findall(r"^@interface (\w+)", "".join(path.read_text() for path in headers), re.MULTILINE)
    )
    # The search must have found every declaration. Only objc_method_cache_version has two.
    declared = sum(len(re.findall("^IMPEL_API ", path.read_text(), re.MULTILINE)) for path in headers)
    assert len(names) == declared - 1
    assert {"objc_msgSend", "objc_enumerateClasses", "objc_proxy_lookup", "Object"} <= names | classes

    text += "void* names[] = {" + "".join(f"(void*)&{name}," for name in sorted(names)) + "};\n"
    text += (
        "int main(void) { return " + " || ".join(f"!(id)[{name} self]" for name in sorted(classes)) + "; }"
    )
    libraries = build / "lib"
    linking = [f"-L{libraries}", "-limpel", "-limpel-nsobject", "-fuse-ld=lld", "-o", tmp_path / "names"]
    compile_text(text, f"-I{root}", *linking)


def test_the_forwarding_function_has_one_address_in_a_fixed_address_program(source, build, tmp_path):
    text = """
    #include <objc/runtime.h>
    int main(void) {
      return class_getMethodImplementation(objc_getClass("Object"), @selector(none)) != _objc_msgForward;
    }
    """
    linking = [f"-L{build}/lib", f"-Wl,-rpath,{build}/lib", "-limpel", "-o", tmp_path / "fixed"]
    compile_text(text, f"-I{source}/runtime/include", "-fno-pic", "-no-pie", "-fuse-ld=lld", *linking)
    assert subprocess.run([tmp_path / "fixed"]).returncode == 0


def test_every_declared_name_has_a_comment(source):
    for path in (source / "runtime/include").rglob("*.h"):
        bare = re.findall(r"^(?!//|#if|#else).*\n(IMPEL_API .*)", path.read_text(), re.MULTILINE)
        assert bare == [], path
