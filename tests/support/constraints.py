"""Whether a server that enforces a request's constraint could have written a reply.

Follows xgrammar, which vLLM uses: an object's keys come in the schema's order, and nothing surrounds a JSON value.
"""

import json
import re

import jsonschema


class UnknownConstraint(ValueError):
    """The constraint is malformed, or of a kind that is not modelled here."""


def constraint_of(body):
    """The request's constraint in the form of a structural tag; None if it has none."""
    given, wanted = body.get("structured_outputs") or {}, body.get("response_format") or {}
    try:
        match wanted.get("type"), given:
            case "json_schema", _:
                return _json(wanted["json_schema"]["schema"])
            case ("json_object", _) | (_, {"json_object": True}):
                return _json({"type": "object"})
            case "structural_tag", _:
                return wanted["format"]
            case _, {"structural_tag": tag}:
                return json.loads(tag)["format"]
            case _, {"json": schema}:
                return _json(json.loads(schema) if isinstance(schema, str) else schema)
            case _, {"regex": pattern}:
                return {"type": "regex", "pattern": pattern}
            case _, {"choice": choices}:
                return {"type": "or", "elements": [{"type": "const_string", "value": each} for each in choices]}
            case _, {"grammar": _}:
                raise UnknownConstraint("grammar")
    except (LookupError, TypeError, json.JSONDecodeError) as error:
        raise UnknownConstraint(repr(error)) from None
    return None


def allows(constraint, text, cut_off=False):
    """A reply that was cut off may also end inside free text, such as its reasoning."""
    ends = _ends(constraint, text, {0})
    return len(text) in ends or (cut_off and _UNFINISHED in ends)


_UNFINISHED = -1


def _json(schema):
    return {"type": "json_schema", "json_schema": schema}


def _ends(part, text, starts):
    """Every place where `part` can end, if it begins at one of `starts`."""
    return {end for start in starts for end in ({start} if start == _UNFINISHED else _ends_from(part, text, start))}


def _ends_from(part, text, start):
    match part:
        case {"type": "const_string", "value": value}:
            return {start + len(value)} if text.startswith(value, start) else set()
        case {"type": "regex", "pattern": pattern}:
            return {end for end in range(start, len(text) + 1) if re.compile(pattern).fullmatch(text, start, end)}
        case {"type": "any_text"}:
            barred = [at + len(each) - 1 for each in part.get("excludes", ()) if (at := text.find(each, start)) >= 0]
            return {*range(start, min(barred, default=len(text)) + 1), *([] if barred else [_UNFINISHED])}
        case {"type": "json_schema", "json_schema": schema}:
            try:
                value, end = json.JSONDecoder().raw_decode(text, start)
            except ValueError:
                return set()
            gaps = re.findall(r"\s+", re.sub(r'"(?:[^"\\]|\\.)*"', '""', text[start:end]))
            spacious = any(len(gap) > (part.get("max_whitespace_cnt") or len(text)) for gap in gaps)
            return {end} if not spacious and _InOrder(schema).is_valid(value) else set()
        case {"type": "optional", "content": content}:
            return {start} | _ends_from(content, text, start)
        case {"type": "or", "elements": elements}:
            return {end for each in elements for end in _ends_from(each, text, start)}
        case {"type": "sequence", "elements": elements}:
            places = {start}
            for each in elements:
                places = _ends(each, text, places)
            return places
        case {"type": "tag", "begin": begin, "content": content, "end": end}:
            if content.get("type") == "any_text":  # free text stops at its tag's end
                content = {**content, "excludes": [*content.get("excludes", ()), end]}
            elements = [{"type": "const_string", "value": begin}, content, {"type": "const_string", "value": end}]
            return _ends_from({"type": "sequence", "elements": elements}, text, start)
    raise UnknownConstraint(str(part)[:80])


def _properties(validator, properties, value, schema):
    yield from jsonschema.Draft202012Validator.VALIDATORS["properties"](validator, properties, value, schema)
    if isinstance(value, dict) and [key for key in value if key in properties] != [k for k in properties if k in value]:
        yield jsonschema.ValidationError("the keys are out of order")


_InOrder = jsonschema.validators.extend(jsonschema.Draft202012Validator, {"properties": _properties})
