import pytest

from running import write_settings
from stores import write_json, write_jsonl
from stores.claude import Chat


@pytest.fixture(autouse=True)
def no_builder(home):
    write_settings("background_index = false\n")


@pytest.fixture
def chat(home):
    """With a subagent and side files."""
    (folder := home / "shop").mkdir()
    chat = Chat(home, "c0ffee", cwd=folder).user("fix the menu").reply("The quokka did it.")
    chat.side = chat.path.with_suffix("")
    said = {"role": "assistant", "content": [{"type": "text", "text": "a narwhal was found"}]}
    write_jsonl(chat.side / "subagents/agent-1.jsonl", [{"type": "assistant", "message": said}])
    write_json(chat.side / "subagents/agent-1.meta.json", {"agentType": "Explore"})
    (chat.side / "tool-results").mkdir()
    (chat.side / "tool-results/shot.png").write_bytes(bytes(range(256)))
    (chat.side / "tool-results/empty.txt").touch()
    return chat
