"""JSON Schema, as typed outputs and strict tasks use it."""

from contextlib import suppress
from typing import Any

from agents import jsontext
from agents.errors import Refused


def check_schema(schema: dict[str, Any]) -> dict[str, Any]:
    import jsonschema

    try:
        _dialect(schema).check_schema(schema)
    except jsonschema.SchemaError as error:
        raise ValueError(f"is not a valid JSON Schema: {error.message}") from None
    except RecursionError:
        raise ValueError("is nested too deeply") from None
    except OverflowError as error:
        raise ValueError(f"has a pattern that is no regular expression: {error}") from None
    return schema


def mismatch(value: Any, schema: dict[str, Any]) -> str | None:
    """Why the value breaks the schema, or None if it conforms."""
    import jsonschema
    from referencing import Registry

    # An empty registry, because the default one fetches any URL that a `$ref` names.
    validator = _dialect(schema)(schema, registry=Registry())
    try:
        error = jsonschema.exceptions.best_match(validator.iter_errors(value))
    except Exception as fault:  # Checking a schema does not look at what its `$ref`s lead to.
        return f"the schema cannot be applied: {fault}"
    return f"at {error.json_path}: {error.message}" if error else None


def conforming(value: Any, schema: dict[str, Any]) -> Any:
    """The value, or the JSON that it holds as text, if that conforms."""
    readings = [value]
    if isinstance(value, str):
        with suppress(jsontext.BadJson):
            readings.insert(0, jsontext.parse(value))
    for reading in readings:
        if mismatch(reading, schema) is None:
            return reading
    reason = mismatch(readings[0], schema)
    raise Refused(f"the result does not match the schema ({reason}). Schema: {jsontext.dumps(schema)}")


def _dialect(schema: dict[str, Any]) -> Any:
    from jsonschema import validators

    declared = schema if isinstance(schema.get("$schema"), str) else {}
    return validators.validator_for(declared, default=validators.Draft202012Validator)
