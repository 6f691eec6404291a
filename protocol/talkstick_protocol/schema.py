"""JSON Schemas. `python -m talkstick_protocol.schema [record]` prints that of the wire, or of an export."""

import argparse
import json

from pydantic import TypeAdapter
from pydantic.json_schema import GenerateJsonSchema

from .control import COMMAND, REPLY
from .record import Document
from .wire import EVENT


def schema() -> dict[str, object]:
    """A document that validates an event; `$defs/Command` and `$defs/Reply` are for the control socket."""
    roots, shared = TypeAdapter.json_schemas(
        [("Event", "validation", EVENT), ("Command", "validation", COMMAND), ("Reply", "validation", REPLY)]
    )
    definitions = shared["$defs"] | {name: root for (name, _), root in roots.items()}
    for definition in definitions.values():
        # The models fill these in, but on the wire they are always there.
        constants = [name for name, field in definition.get("properties", {}).items() if "const" in field]
        if "command" in constants:
            constants.remove("v")  # A command may be typed by hand.
        if constants:
            definition["required"] = constants + definition.get("required", [])
    return {
        "$schema": GenerateJsonSchema.schema_dialect,
        "title": "Talkstick protocol, version 1",
        "$ref": "#/$defs/Event",
        "$defs": definitions,
    }


def record_schema() -> dict[str, object]:
    """A document that validates an exported record."""
    document = Document.model_json_schema()
    document["required"].insert(0, "v")
    return {"$schema": GenerateJsonSchema.schema_dialect, **document, "title": "Talkstick record, version 1"}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Print a JSON Schema.")
    parser.add_argument("of", nargs="?", choices=["protocol", "record"], default="protocol")
    print(json.dumps(record_schema() if parser.parse_args().of == "record" else schema(), indent=2))
