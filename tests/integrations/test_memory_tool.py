import json
import re

import anthropic
import httpx2
import pytest
from anthropic.lib.tools import ToolError
from anthropic.tools.memory import BetaLocalFilesystemMemoryTool
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from memroute.integrations.memory_tool import MemoryTool

PATHS = st.sampled_from(
    ["/memories/a.md", "/memories/d", "/memories/d/b.md", "/memories/d/e/c.md", "/memories/.hidden"]
)
TEXTS = st.sampled_from(["", "one", "one\ntwo\n", "two two", "茶\n"])
COMMANDS = st.one_of(
    st.fixed_dictionaries({"command": st.just(command), **fields})
    for command, fields in (
        ("create", {"path": PATHS, "file_text": TEXTS}),
        ("view", {"path": PATHS, "view_range": st.sampled_from([None, [2, -1], [1, 1]])}),
        ("str_replace", {"path": PATHS, "old_str": st.sampled_from(["one", "two"]), "new_str": TEXTS}),
        ("insert", {"path": PATHS, "insert_line": st.integers(-1, 3), "insert_text": TEXTS}),
        ("delete", {"path": PATHS}),
        ("rename", {"old_path": PATHS, "new_path": PATHS}),
    )
)


def reply(tool, command):
    """A folder's size and the order of a listing depend on the file system."""
    try:
        text = tool.call(command)
    except ToolError:
        return "refused"
    return sorted(re.sub(r"(?m)^[\d.]+[BK]\t", "", text).split("\n")) if text.startswith("Here're") else text


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(COMMANDS, max_size=10))
@example(
    [
        {"command": "create", "path": "/memories/d/b.md", "file_text": "one\ntwo\n"},
        {"command": "str_replace", "path": "/memories/d/b.md", "old_str": "two", "new_str": "2\n3"},
        {"command": "insert", "path": "/memories/d/b.md", "insert_line": 1, "insert_text": "x\n"},
        {"command": "rename", "old_path": "/memories/d", "new_path": "/memories/f/g"},
        {"command": "view", "path": "/memories/f/g/b.md"},
    ]
)
def test_it_replies_as_the_sdks_own_tool_does(empty, tmp_path_factory, commands):
    place = tmp_path_factory.mktemp("files")
    ours, theirs = MemoryTool(empty.memory(str(place))), BetaLocalFilesystemMemoryTool(str(place))
    for command in [*commands, {"command": "view", "path": "/memories"}]:
        assert reply(ours, command) == reply(theirs, command), command


@pytest.mark.parametrize(
    "path", ["/memories", "/memories/", "/memories/.", "/memories/../x", "/memories/d/..", "/memoriesX", "x"]
)
def test_the_root_and_paths_outside_it_cannot_be_changed(empty, path):
    tool = MemoryTool(empty.memory("ana"))
    tool.call({"command": "create", "path": "/memories/d/a", "file_text": "kept"})
    for command in (
        {"command": "delete", "path": path},
        {"command": "create", "path": path, "file_text": ""},
        {"command": "rename", "old_path": path, "new_path": "/memories/new"},
        {"command": "rename", "old_path": "/memories/d/a", "new_path": path},
    ):
        assert reply(tool, command) == "refused"
    assert [memory.text for memory in empty.memory("ana").list()] == ["kept"]


def test_the_tool_runner_writes_a_file_that_search_export_and_erase_cover(empty):
    call = {"command": "create", "path": "/memories/drinks.md", "file_text": "Likes oolong tea"}
    turns = [
        ("tool_use", {"type": "tool_use", "id": "t", "name": "memory", "input": call}),
        ("end_turn", {"type": "text", "text": "Done"}),
    ]

    def api(request):
        reason, block = turns.pop(0)
        message = {
            "id": "m",
            "type": "message",
            "role": "assistant",
            "model": "m",
            "content": [block],
            "stop_reason": reason,
        }
        return httpx2.Response(200, json=message | {"usage": {"input_tokens": 1, "output_tokens": 1}})

    client = anthropic.Anthropic(api_key="none", http_client=httpx2.Client(transport=httpx2.MockTransport(api)))
    ana, messages = empty.memory("ana"), [{"role": "user", "content": "I like oolong"}]
    client.beta.messages.tool_runner(model="m", max_tokens=9, messages=messages, tools=[MemoryTool(ana)]).until_done()
    assert ana.search("tea")[0].metadata == {"path": "/memories/drinks.md"}
    assert "oolong" in json.dumps(ana.export())
    assert reply(MemoryTool(empty.memory("bo")), {"command": "view", "path": call["path"]}) == "refused"
    ana.erase()
    assert ana.read_files() == {}
