"""Teaches gdb about Impel's objects, caches and sends. docs/debugging.md shows it in use.

It reads the program's memory, so most of it works on a core file too. The offsets are those of
runtime/abi/layout.h, and tests/runtime/objc/test_gdb.py fails if the two part ways.
"""

import re
import struct
from collections.abc import Iterator
from typing import Any, NamedTuple

import gdb  # type: ignore[import-untyped]

CLASS_SUPERCLASS, CLASS_NAME, CLASS_MISSES, CLASS_INFO = 8, 16, 28, 32
CLASS_IVARS, CLASS_METHODS, CLASS_SLOTS, CLASS_HASHING = 48, 56, 64, 72
IS_META, IS_HIDDEN = 1 << 0, 1 << 5
KEY_BITS, IS_ABSENCE = (1 << 30) - 1, 1 << 30
HASH_SHIFT = 8
FIRST_SEGMENT_BITS = 14
TAG_BITS = 7
# Memory that is not an object may look like an endless chain, or a huge list.
LONGEST_CHAIN, LONGEST_LIST = 100_000, 1 << 21

SCALARS = {
    "c": "signed char",
    "C": "unsigned char",
    "s": "short",
    "S": "unsigned short",
    "i": "int",
    "I": "unsigned int",
    "l": "long",
    "L": "unsigned long",
    "q": "long long",
    "Q": "unsigned long long",
    "f": "float",
    "d": "double",
    "D": "long double",
    "B": "unsigned char",
}


def read(address: int, layout: str) -> tuple[int, ...]:
    return struct.unpack(layout, gdb.selected_inferior().read_memory(address, struct.calcsize(layout)))


def word(address: int) -> int:
    return read(address, "Q")[0]


def pointer_to(name: str, address: int) -> gdb.Value:
    return gdb.Value(address).cast(gdb.lookup_type(name).pointer())


def text_at(address: int) -> str:
    return str(pointer_to("char", address).string(errors="replace"))


def address_of(symbol: str) -> int:
    return int(gdb.parse_and_eval(f"(unsigned long) &'{symbol}'"))


def chain(address: int, next_at: int) -> Iterator[int]:
    for _ in range(LONGEST_CHAIN):
        if not address:
            return
        yield address
        address = word(address + next_at)


def has_flag(cls: int, flag: int) -> bool:
    return bool(read(cls + CLASS_INFO, "I")[0] & flag)


def class_of(receiver: int) -> int:
    tag = receiver & TAG_BITS
    cls = word(address_of("impel_small_object_classes") + 8 * tag if tag else receiver)
    if not has_flag(word(cls), IS_META):
        raise gdb.MemoryError("its first word is not a class")
    return cls


def class_name(cls: int) -> str:
    shown = next(each for each in chain(cls, CLASS_SUPERCLASS) if not has_flag(each, IS_HIDDEN))
    return text_at(word(shown + CLASS_NAME))


def selector_name(key: int) -> str:
    bits = key.bit_length() - 1
    if bits < FIRST_SEGMENT_BITS:
        return text_at(word(address_of("_ZN5impel15first_selectorsE") + 16 * key + 8))
    segment = word(address_of("_ZN5impel15later_selectorsE") + 8 * (bits - FIRST_SEGMENT_BITS))
    return text_at(word(segment + 16 * (key - (1 << bits)) + 8))


def key_of(selector: int) -> int:
    return read(selector + 4, "I")[0]


def find_implementation(cls: int, name: str) -> int | None:
    for owner in chain(cls, CLASS_SUPERCLASS):
        for methods in chain(word(owner + CLASS_METHODS), 0):
            for index in range(min(read(methods + 8, "i")[0], LONGEST_LIST)):
                implementation, selector = read(methods + 24 * (index + 1), "QQ")
                if selector_name(key_of(selector)) == name:
                    return implementation
    return None


def summary_of(receiver: int) -> str:
    if not receiver:
        return "nil"
    cls = class_of(receiver)
    if has_flag(cls, IS_META):
        return f"<class {class_name(cls)}: {receiver:#x}>"
    if not receiver & TAG_BITS and class_name(cls) == "NSConstantString":
        flags, _, size, _, data = read(receiver + 8, "IIIIQ")
        if flags == 0 and size < 200:  # clang's layout for ASCII; GCC's has a pointer there
            return f'@"{text_at(data)}"'
    return f"<{class_name(cls)}: {receiver:#x}>"


# ---- Objects


class Ivar(NamedTuple):
    name: str
    encoding: str
    address: int
    size: int
    owner: str


def ivars_of(receiver: int) -> Iterator[Ivar]:
    if receiver & TAG_BITS or has_flag(class_of(receiver), IS_META):
        return
    for cls in reversed(list(chain(class_of(receiver), CLASS_SUPERCLASS))):
        ivars = word(cls + CLASS_IVARS)
        for index in range(min(read(ivars, "i")[0], LONGEST_LIST) if ivars else 0):
            name, encoding, offset, size = read(ivars + 16 + 32 * index, "QQQI")
            if text_at(name) != "isa":
                yield Ivar(
                    text_at(name), text_at(encoding), receiver + read(offset, "i")[0], size, class_name(cls)
                )


def declared_field(ivar: Ivar) -> gdb.Field | None:
    try:
        return gdb.lookup_type(f"struct {ivar.owner}")[ivar.name]
    except (gdb.error, KeyError):
        return None


def value_of(ivar: Ivar) -> gdb.Value:
    """Its type comes from the debugging information, or else from the runtime's encoding."""
    field = declared_field(ivar)
    if field is not None and field.bitsize:
        # The runtime has the byte in which it starts, and the debugging information has the bit.
        bits = int.from_bytes(
            bytes(read(ivar.address, f"{(field.bitpos % 8 + field.bitsize + 7) // 8}B")), "little"
        )
        number = bits >> field.bitpos % 8 & (1 << field.bitsize) - 1
        is_negative = int(gdb.Value(-1).cast(field.type)) < 0 and number >> field.bitsize - 1
        return gdb.Value(number - (1 << field.bitsize if is_negative else 0)).cast(field.type)
    kind = ivar.encoding.lstrip("rnNoORVA")[:1]
    if field is not None:
        known = field.type
    elif kind in SCALARS:
        known = gdb.lookup_type(SCALARS[kind])
    elif kind and kind in "*@#:^":
        known = gdb.lookup_type("char" if kind == "*" else "void").pointer()
    else:
        known = gdb.lookup_type("unsigned char").array(max(ivar.size, 1) - 1)
    return gdb.Value(ivar.address).cast(known.pointer()).dereference()


def shown_value(ivar: Ivar) -> Any:
    """An ivar that holds an object shows its class, and is not followed further."""
    if ivar.encoding[:1] not in ("@", "#"):
        return value_of(ivar)
    try:
        return summary_of(word(ivar.address))
    except gdb.MemoryError:
        return f"<not an object: {word(ivar.address):#x}>"


class ObjectPrinter:
    """For `print *self`. The compiler cannot know where an ivar will lie, so it tells gdb 0."""

    def __init__(self, receiver: int) -> None:
        self.receiver = receiver

    def to_string(self) -> str:
        return summary_of(self.receiver)

    def children(self) -> Iterator[tuple[str, Any]]:
        for ivar in ivars_of(self.receiver):
            yield ivar.name, shown_value(ivar)


def find_printer(value: gdb.Value) -> ObjectPrinter | None:
    kind = value.type.strip_typedefs()
    if kind.code != gdb.TYPE_CODE_STRUCT or not kind.tag or value.address is None:
        return None
    try:
        receiver = int(value.address)
        names = (class_name(cls) for cls in chain(class_of(receiver), CLASS_SUPERCLASS))
        return ObjectPrinter(receiver) if kind.tag == "objc_object" or kind.tag in names else None
    except gdb.error:
        return None


def object_in(expression: str) -> int:
    """An expression, or the name of a class."""
    if not expression:
        raise gdb.GdbError("Give an object, such as self, or the name of a class.")
    try:
        receiver = int(gdb.parse_and_eval(expression))
    except gdb.error as error:
        if not re.fullmatch(r"\w+", expression):
            raise gdb.GdbError(str(error)) from None
        receiver = class_named(expression)
    try:
        summary_of(receiver)
    except gdb.MemoryError:
        raise gdb.GdbError(f"{receiver:#x} is not an object, or it has been freed.") from None
    return receiver


def class_named(name: str) -> int:
    try:
        return address_of(f"._OBJC_CLASS_{name}")
    except gdb.error:
        pass
    try:
        if found := int(gdb.parse_and_eval(f'((unsigned long (*)(char*)) objc_lookUpClass)("{name}")')):
            return found
    except gdb.error as error:
        raise gdb.GdbError(f"Cannot ask the program for the class {name}: {error}") from None
    raise gdb.GdbError(f'There is no variable or class "{name}" here.')


def description_of(receiver: int) -> str | None:
    """Runs the object's -description, unless that is only its root class's."""
    cls = class_of(receiver)
    *_, root = chain(cls, CLASS_SUPERCLASS)
    if has_flag(cls, IS_META) or find_implementation(cls, "description") in (
        None,
        find_implementation(root, "description"),
    ):
        return None

    def send(target: int, name: str) -> int:
        selector = f'((unsigned long (*)(char*)) sel_registerName)("{name}")'
        function = "((unsigned long (*)(unsigned long, unsigned long)) objc_msgSend)"
        return int(gdb.parse_and_eval(f"{function}({target}, {selector})"))

    try:
        text = send(send(receiver, "description"), "UTF8String")
    except gdb.error as error:
        return f"(-description could not be run: {str(error).splitlines()[0]})"
    return text_at(text) if text else None


class PrintObject(gdb.Command):  # type: ignore[misc]
    """Print an object: its description, its class and its ivars.
    Usage: po EXPRESSION"""

    def invoke(self, argument: str, from_tty: bool) -> None:
        receiver = object_in(argument.strip())
        if receiver and (description := description_of(receiver)):
            print(description)
        print(summary_of(receiver))
        for ivar in ivars_of(receiver) if receiver else []:
            print(f"  {ivar.name} = {shown_value(ivar)}")


class IvarFunction(gdb.Function):  # type: ignore[misc]
    """An ivar where it really lies, to print, set or watch.
    Usage: $ivar(OBJECT, "NAME")"""

    def invoke(self, receiver: gdb.Value, name: gdb.Value) -> gdb.Value:
        address = object_in(str(int(receiver)))
        for ivar in reversed(list(ivars_of(address) if address else [])):
            if ivar.name == name.string():
                return value_of(ivar)
        raise gdb.GdbError(f"{summary_of(address)} has no ivar {name.string()}.")


# ---- Caches


def print_cache(cls: int) -> None:
    slots, (mask, multiplier) = word(cls + CLASS_SLOTS), read(cls + CLASS_HASHING, "II")
    mask &= 2 ** (32 - HASH_SHIFT) - 1  # the top bit marks a watched table
    lines = []
    capacity = mask // 8 + 1 if slots else 0
    for slot, method in enumerate(read(slots, f"{capacity}Q") if slots else []):
        implementation, _, selector_hash, key = read(method, "QQII")
        if not key:
            continue
        home = (selector_hash * multiplier % 2**32 >> HASH_SHIFT & mask) // 8
        answer = "no such method" if key & IS_ABSENCE else str(pointer_to("void", implementation))
        lines.append(f"{slot:6} {(slot - home) % capacity + 1:7}  {selector_name(key & KEY_BITS)}  {answer}")
    side = "Class" if has_flag(cls, IS_META) else "Instance"
    misses = read(cls + CLASS_MISSES, "I")[0]
    if not lines:
        print(f"{side} methods of {class_name(cls)}: nothing is cached, after {misses} misses.")
        return
    print(f"{side} methods of {class_name(cls)}: {len(lines)} in {capacity} slots, after {misses} misses.")
    print("  slot  probes  selector and method", *lines, sep="\n")


class PrintCache(gdb.Command):  # type: ignore[misc]
    """Show what a class's method caches hold.
    Usage: impel-cache OBJECT, or impel-cache CLASS"""

    def invoke(self, argument: str, from_tty: bool) -> None:
        receiver = object_in(argument.strip())
        if not receiver:
            raise gdb.GdbError("nil has no class.")
        cls = receiver if has_flag(class_of(receiver), IS_META) else class_of(receiver)
        print_cache(cls)
        print_cache(word(cls))


# ---- Stepping. A send is assembly without line numbers, so `step` would run past it. Before each step, the
# sends nearby get breakpoints that never stop. Each looks its method up, and has the step end there.

SEND = re.compile(r"(?:call|bl)\b.*<(objc_msgSend(?:_stret|_fpret)?|objc_alloc_init)(?:@plt)?>")
step_breakpoints: list[gdb.Breakpoint] = []


def start_of_body(function: int) -> int | None:
    """Where `break` would stop in it, if it has line numbers."""
    first = gdb.find_pc_line(function)
    if first.symtab is None or gdb.block_for_pc(function).function is None:
        return None
    return int(first.last + 1 if first.last + 1 < gdb.block_for_pc(function).end else function)


def hidden(breakpoint: gdb.Breakpoint) -> gdb.Breakpoint:
    breakpoint.silent = True
    breakpoint.thread = gdb.selected_thread().global_num
    step_breakpoints.append(breakpoint)
    return breakpoint


def stop_in_method_of(send: str) -> None:
    frame = gdb.newest_frame()
    is_arm = "aarch64" in frame.architecture().name()
    registers = ("x0", "x1") if is_arm else ("rsi", "rdx") if send.endswith("_stret") else ("rdi", "rsi")
    receiver, selector = (int(frame.read_register(name)) % 2**64 for name in registers)
    if not receiver:
        return
    try:
        if send == "objc_alloc_init":
            method = find_implementation(receiver, "init")
        else:
            method = find_implementation(class_of(receiver), selector_name(key_of(selector)))
    except gdb.MemoryError:
        return  # the program is about to show what is wrong with this receiver
    if method and (body := start_of_body(method)):
        hidden(gdb.Breakpoint(f"*{body}", internal=True))


class SendBreakpoint(gdb.Breakpoint):  # type: ignore[misc]
    def __init__(self, address: int, send: str) -> None:
        super().__init__(f"*{address}", internal=True)
        self.send = send

    def stop(self) -> bool:
        stop_in_method_of(self.send)
        return False


def sends_in(frame: gdb.Frame) -> Iterator[tuple[int, str]]:
    try:
        block = frame.block()
    except RuntimeError:
        return
    while block.superblock and not block.superblock.is_static and not block.superblock.is_global:
        block = block.superblock
    if block.function is None:
        return
    for instruction in frame.architecture().disassemble(block.start, block.end - 1):
        if found := SEND.search(instruction["asm"]):
            yield instruction["addr"], found[1]


def remove_step_breakpoints(event: gdb.Event | None = None) -> None:
    ours = [each for each in getattr(event, "breakpoints", []) if each in step_breakpoints]
    arrived = ours and len(ours) == len(event.breakpoints)  # type: ignore[union-attr]
    while step_breakpoints:
        step_breakpoints.pop().delete()
    if arrived:
        gdb.execute("frame")


class PrepareStep(gdb.Command):  # type: ignore[misc]
    """Let the next step enter a send. `step` runs this by itself."""

    def invoke(self, argument: str, from_tty: bool) -> None:
        remove_step_breakpoints()
        if not gdb.selected_thread():
            return
        newest = gdb.newest_frame()
        # A step that leaves this function goes on to the end of its caller's line.
        for address, send in {
            each for frame in (newest, newest.older()) if frame for each in sends_in(frame)
        }:
            hidden(SendBreakpoint(address, send))
            if address == newest.pc():
                stop_in_method_of(send)


# gdb runs this file again whenever the library is loaded again, as at each `run`.
(gdb.current_objfile() or gdb).pretty_printers.append(find_printer)
if not hasattr(gdb, "impel_is_loaded"):
    gdb.impel_is_loaded = True
    PrintObject("print-object", gdb.COMMAND_DATA, gdb.COMPLETE_EXPRESSION)
    PrintCache("impel-cache", gdb.COMMAND_DATA, gdb.COMPLETE_EXPRESSION)
    PrepareStep("impel-prepare-step", gdb.COMMAND_OBSCURE)
    IvarFunction("ivar")
    gdb.events.stop.connect(remove_step_breakpoints)
    gdb.events.exited.connect(remove_step_breakpoints)
    # No command here may fail: gdb would take that for the end of the `run` that is loading the library.
    if 'User command "hook-step"' in gdb.execute("show user", to_string=True):
        print("impel: for `step` to enter a send, add the line impel-prepare-step to your hook-step")
    else:
        gdb.execute("define hook-step\nimpel-prepare-step\nend")
