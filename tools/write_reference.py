"""Writes the manual's references from the code, and the stub of the package `earlyvision`."""

import argparse
import re
from collections.abc import Iterator
from pathlib import Path

import griffe
from manual import DOCS, ROOT, table

import earlyvision
from earlyvision.cli import make_parser
from earlyvision_firmware.export.page import register_map_section
from earlyvision_hdl.spec.networks import NETWORKS, load

NOTICE = "`make docs` writes this file from the code, so do not edit it."
MAX_SIGNATURE = 100


def command_line() -> Iterator[str]:
    yield "# Command line\n"
    yield (
        "`python -m earlyvision` is the same command as `earlyvision`. Every verb takes `--help`,\n"
        "`-q` to show only errors and warnings, and `-v` to show details and an error's traceback.\n"
        "Progress and messages go to standard error.\n"
        "[Devices and errors](../guides/devices.md#errors) lists the exit codes.\n"
    )
    [verbs] = (each.choices for each in make_parser()._actions if isinstance(each.choices, dict))
    yield table(["Verb", "Purpose"], ([f"[`{name}`](#{name})", it.description] for name, it in verbs.items()))
    for name, parser in verbs.items():
        formatter = argparse.HelpFormatter(parser.prog)
        actions = [each for each in parser._actions if each.dest not in ("help", "verbose", "quiet")]
        words = (
            [*each.option_strings[:1], formatter._format_args(each, each.dest.upper())]
            for each in sorted(actions, key=lambda each: bool(each.option_strings))
            if each.required or not each.option_strings
        )
        usage = " ".join(word for each in words for word in each)
        yield f"## `{name}`\n\n{parser.description}\n"
        yield f"```text\n{' '.join(filter(None, [parser.prog, usage, '[OPTIONS]']))}\n```\n"
        rows = (
            [f"`{argument(each, formatter)}`", sentence(formatter._expand_help(each) if each.help else "")]
            for each in actions
        )
        yield table(["Argument", "Meaning"], rows)


def argument(action: argparse.Action, formatter: argparse.HelpFormatter) -> str:
    if not action.option_strings:
        return str(action.metavar or action.dest)
    values = formatter._format_args(action, action.dest.upper()) if action.nargs != 0 else ""
    return f"{', '.join(action.option_strings)} {values}".strip()


def sentence(text: str) -> str:
    text = " ".join(text.split())
    return re.sub(r"^[a-z](?=[a-z ,']|$)", lambda first: first[0].upper(), text)


def python_api() -> Iterator[str]:
    yield "# Python API\n"
    yield "`import earlyvision` gives all of these names. The [guides](../index.md) have examples.\n"
    loader = griffe.GriffeLoader(search_paths=[ROOT / "host", ROOT / "hdl"], docstring_parser="google")
    for name, module in earlyvision._MODULES.items():
        package = module.partition(".")[0]
        if package not in loader.modules_collection:
            loader.load(package)
        yield f"## `{name}`\n"
        yield from described(loader.modules_collection[module].members[name])


def described(member: griffe.Object) -> Iterator[str]:
    if isinstance(member, griffe.Function):
        yield f"```py\n{signature(member)}\n```\n"
    for section in member.docstring.parse("google", warnings=False) if member.docstring else []:
        if section.kind.value == "text":
            yield section.value + "\n"
        elif section.kind.value == "parameters":
            rows = ([f"`{each.name}`", sentence(each.description)] for each in section.value)
            yield table(["Argument", "Meaning"], rows)
        elif section.kind.value == "raises":
            rows = ([f"`{each.annotation}`", sentence(each.description)] for each in section.value)
            yield table(["Raises", "When"], rows)
        else:
            text = " ".join(each.description for each in section.value)
            yield f"**{section.kind.value.title()}:** {' '.join(text.split())}\n"
    if isinstance(member, griffe.Class):
        public = [each for name, each in member.members.items() if not name.startswith("_")]
        fields = [each for each in public if each.is_attribute and each.annotation]
        if fields:
            rows = (
                [
                    f"`{each.name}`",
                    f"`{each.annotation}`",
                    sentence(each.docstring.value if each.docstring else ""),
                ]
                for each in fields
            )
            yield table(["Field", "Type", "Meaning"], rows)
        for method in (each for each in public if each.is_function):
            yield f"### `{member.name}.{method.name}`\n"
            yield from described(method)


def signature(function: griffe.Function) -> str:
    parts: list[str] = []
    for each in function.parameters:
        if each.kind is griffe.ParameterKind.keyword_only and "*" not in parts:
            parts.append("*")
        if each.annotation:
            parts.append(
                f"{each.name}: {each.annotation}" + f" = {each.default}" * (each.default is not None)
            )
    inside = ", ".join(parts)
    if len(inside) > MAX_SIGNATURE - len(function.name):
        inside = "\n" + "".join(f"    {part},\n" for part in parts)
    return f"{function.name}({inside}) -> {function.returns}"


def registers() -> Iterator[str]:
    yield "# Engine registers\n"
    yield (
        "A [script](protocol.md#scripts) writes these registers before it launches an engine.\n"
        "Each address holds a 16-bit word that can only be written, and keeps it between launches.\n"
        "A register wider than a word takes several addresses, low word first.\n"
        "An exported core also has AXI4-Lite registers, which the page in its own folder lists.\n"
    )
    for name, network in NETWORKS.items():
        yield f"## The {name} engine\n"
        yield register_map_section(load(network.engine).register_map)


def stub() -> Iterator[str]:
    yield f"# {NOTICE}\n"
    for name, module in sorted(earlyvision._MODULES.items(), key=lambda item: item[::-1]):
        yield f"from {module} import {name} as {name}"
    yield ""


def generated() -> dict[Path, str]:
    """The text of each file."""
    pages = {"command-line": command_line, "python": python_api, "registers": registers}
    return {ROOT / "host" / "earlyvision" / "__init__.pyi": "\n".join(stub())} | {
        DOCS / "reference" / f"{name}.md": "\n".join([f"<!-- {NOTICE} -->\n", *page()])
        for name, page in pages.items()
    }


if __name__ == "__main__":
    for path, text in generated().items():
        path.write_text(text, encoding="utf-8")
