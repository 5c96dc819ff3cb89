"""Generates the messages' code from each .proto file, whenever pip builds this package."""

from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from google.protobuf.descriptor_pb2 import FileDescriptorSet
from grpc_tools import protoc
from hatchling.builders.hooks.plugin.interface import BuildHookInterface

# protoc's own Python code refuses any protobuf older than itself. This loads on all of them.
CODE = """\
# Generated from {name}. Do not edit.
from google.protobuf import descriptor_pool as _pool
from google.protobuf.internal import builder as _builder
{imports}
DESCRIPTOR = _pool.Default().AddSerializedFile({descriptor!r})
_builder.BuildMessageAndEnumDescriptors(DESCRIPTOR, globals())
_builder.BuildTopDescriptorsAndMessages(DESCRIPTOR, __name__, globals())
"""


class GenerateMessages(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        root = Path(self.root)
        with TemporaryDirectory() as scratch:
            compiled = Path(scratch, "descriptors")
            paths = [f"-I{root}", f"-I{files('grpc_tools') / '_proto'}"]
            outputs = [f"--pyi_out={root}", f"--descriptor_set_out={compiled}"]
            if protoc.main(["protoc", *paths, *outputs, *map(str, root.glob("*/*.proto"))]):
                raise SystemExit("A .proto file has an error: see the lines above.")
            descriptors = FileDescriptorSet.FromString(compiled.read_bytes()).file
        for file in descriptors:
            modules = [name.removesuffix(".proto").replace("/", ".") for name in file.dependency]
            imports = "".join(f"import {module}_pb2\n" for module in modules)
            code = CODE.format(name=file.name, imports=imports, descriptor=file.SerializeToString())
            (root / file.name.replace(".proto", "_pb2.py")).write_text(code, "utf-8")
