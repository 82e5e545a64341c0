"""Tool calls and their results, which both engines record in nearly the same way."""

from ccfind.model import ToolCall, leaves
from ccfind.reading.messages import tool_call
from ccfind.reading.values import obj, objects, text


def call_of(name: object, arguments: object, id: object) -> ToolCall:
    call = tool_call(name, arguments, id=id)
    batch = objects(obj(arguments).get("operations"))  # the read tool takes several files at once
    call.files = [*call.files, *filter(None, (text(operation.get("path")) for operation in batch))]
    return call


def printed(result: object) -> str:
    """A result's text, or what a command wrote, or else all that a structured result holds."""
    streams = obj(result)
    if "stdout" in streams or "stderr" in streams:
        return "\n".join(filter(None, (text(streams.get("stdout")), text(streams.get("stderr")))))
    return leaves(result)
