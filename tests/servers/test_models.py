"""The model server, driven by the vendors' own SDKs."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor

import anthropic
import httpx2
import openai
import pytest
from google import genai
from google.genai import types

from tests.servers.answers import Billed, Cut, EndEarly, Error, Garbage, Hang, Slow, Stop, StreamError, Tools
from tests.servers.models import ModelServer, Usage

SCHEMA = {"type": "object", "properties": {"a": {"type": "string"}}, "required": ["a"], "additionalProperties": False}
HELLO = {"role": "user", "content": "hello"}
CLAUDE_TOOLS = [{"name": "read", "input_schema": SCHEMA, "strict": True}]
MARK = {"cache_control": {"type": "ephemeral"}}


def read_then_answer(call):
    return {"a": "+".join(call.tool_results)} if call.turn else Tools(("read", {"a": "1"}), ("read", {"a": "2"}))


@pytest.fixture
def server():
    with ModelServer(read_then_answer) as server:
        yield server


@pytest.fixture(scope="module")
def http():
    with httpx2.Client(trust_env=False) as client:
        yield client


@pytest.fixture
def claude(server, http):
    def ask(messages=(HELLO,), key=server.env["ANTHROPIC_API_KEY"], model="claude-opus-5-6", **options):
        client = anthropic.Anthropic(api_key=key, base_url=server.url, max_retries=0, http_client=http)
        with client.messages.stream(model=model, max_tokens=100, messages=messages, **options) as stream:
            return stream.get_final_message()

    return ask


@pytest.fixture
def codex(server, http):
    env = server.env
    return openai.OpenAI(
        api_key=env["OPENAI_API_KEY"], base_url=env["OPENAI_BASE_URL"], max_retries=0, http_client=http
    )


@pytest.fixture
def gemini(server):
    options = types.HttpOptions(base_url=server.url)
    with genai.Client(api_key=server.env["GEMINI_API_KEY"], vertexai=False, http_options=options) as client:
        yield client.models


def results_for(message):
    blocks = [{"type": "tool_result", "tool_use_id": b.id, "content": b.input["a"]} for b in message.content[1:]]
    return {"role": "user", "content": blocks}


def test_claude_uses_tools_and_history_is_append_only(server, claude):
    options = {"tools": CLAUDE_TOOLS, "output_config": {"format": {"type": "json_schema", "schema": SCHEMA}}}
    first = claude(**options, extra_headers={"x-jurybot-agent": "analyst"})
    history = [HELLO, first.to_param(), results_for(first)]
    assert claude(history, **options).content[1].text == '{"a": "1+2"}'
    assert (server.calls[0].agent, server.calls[0].tools, server.calls[0].schema) == ("analyst", ["read"], SCHEMA)
    for messages, changes, why in [
        (history, {"system": "new"}, "signature"),
        (history, {"tools": []}, "signature"),
        ([HELLO | {"content": "edited"}, *history[1:]], {}, "signature"),
        ([*history[:2], HELLO], {}, "without `tool_result`"),
        ([history[2]], {}, "unexpected `tool_use_id`"),
    ]:
        with pytest.raises(anthropic.BadRequestError, match=why):
            claude(messages, **options | changes)
    assert (len(server.calls), len(server.violations)) == (2, 5)


@pytest.mark.parametrize(
    ("options", "why"),
    [
        ({"key": "wrong"}, "authentication_error"),
        ({"extra_body": {"temperature": 0}}, "temperature"),
        ({"tools": CLAUDE_TOOLS, "tool_choice": {"type": "any"}}, "tool_choice"),
        ({"messages": [HELLO, {"role": "assistant", "content": "{"}]}, "prefill"),
        ({"messages": [HELLO | {"content": " "}]}, "non-empty"),
        ({"model": "claude-haiku-4-5", "output_config": {"effort": "low"}}, "effort"),
        ({"system": [{"type": "text", "text": "x", **MARK}] * 5}, "maximum of 4"),
        *[
            ({"output_config": {"format": {"type": "json_schema", "schema": SCHEMA | change}}}, why)
            for change, why in [
                ({"additionalProperties": True}, "additionalProperties"),
                ({"properties": {"a": {"type": "integer", "minimum": 1}}}, "minimum"),
                ({"properties": {"a": {"$ref": "#"}}}, "Circular"),
            ]
        ],
    ],
)
def test_claude_refuses(server, claude, options, why):
    with pytest.raises(anthropic.APIStatusError, match=why):
        claude(**options)
    assert len(server.violations) == 1


def test_claude_endings(server, claude):
    server.script = lambda call: Stop("pause")
    paused = claude()
    server.script = lambda call: Billed(Stop("refusal"), input=7, output=9)
    refusal = claude([HELLO, paused.to_param()])
    assert (refusal.stop_details.category, refusal.usage.input_tokens, refusal.usage.output_tokens) == ("cyber", 7, 9)
    server.script = lambda call: EndEarly("so far")
    assert claude().stop_reason is None
    server.script = lambda call: Error(429, code="enforced_spend_limit_reached")
    with pytest.raises(anthropic.RateLimitError) as raised:
        claude()
    assert raised.value.error_code == "enforced_spend_limit_reached"
    for answer, error in [
        (StreamError("overloaded_error"), anthropic.APIStatusError),
        (Cut(), anthropic.APIConnectionError),
        (Hang(), anthropic.APITimeoutError),
    ]:
        server.script = lambda call, answer=answer: answer
        with pytest.raises(error):
            claude(timeout=0.1 if isinstance(answer, Hang) else 10)


def test_the_cache_is_readable_only_once_a_response_has_begun(server, claude):
    system = [{"type": "text", "text": "x" * 4000, **MARK}]
    both = threading.Barrier(2, timeout=10)
    server.script = lambda call: str(both.wait())
    with ThreadPoolExecutor() as pool:
        assert [m.usage.cache_creation_input_tokens for m in pool.map(lambda _: claude(system=system), "ab")] == [
            1000
        ] * 2
    server.script = lambda call: Slow(0.01, "fine")
    claude(system=system)
    assert server.calls[-1].usage == Usage(input=1, output=1, cache_read=1000)
    for miss in [{"model": "claude-sonnet-5-6"}, {"tools": CLAUDE_TOOLS}]:
        assert claude(system=system, **miss).usage.cache_read_input_tokens == 0
    for distance, read in [(5, 1000), (25, 0)]:
        blocks = [{"type": "text", "text": f"{distance}"}] * distance
        usage = claude([HELLO | {"content": blocks}], system="x" * 4000, extra_body=MARK).usage
        assert usage.cache_read_input_tokens == read


@pytest.mark.parametrize("streamed", [False, True])
def test_responses(server, codex, streamed):
    def ask(items, **changes):
        output = {"format": {"type": "json_schema", "name": "a", "schema": SCHEMA, "strict": True}}
        options = {"model": "gpt", "input": items, "store": False, "text": output} | changes
        if streamed:
            return list(codex.responses.create(**options, stream=True))[-1].response
        return codex.responses.create(**options)

    echoed = [item.to_dict() for item in ask([HELLO]).output]
    results = [{"type": "function_call_output", "call_id": item["call_id"], "output": "r"} for item in echoed[1:]]
    assert ask([HELLO, *echoed, *results]).output_text == '{"a": "r+r"}'
    loose = {"type": "function", "name": "f", "strict": True, "parameters": SCHEMA | {"required": []}}
    for items, changes, why in [
        ([HELLO], {"store": True}, "store"),
        ([HELLO], {"tools": [loose]}, "every key"),
        ([HELLO], {"extra_headers": {"Authorization": "Bearer wrong"}}, "Incorrect API key"),
        ([HELLO, *echoed], {}, "No tool output"),
        ([HELLO, *results], {}, "No tool call"),
        ([HELLO, echoed[0] | {"encrypted_content": None}, *echoed[1:], *results], {}, "not persisted"),
    ]:
        with pytest.raises(openai.APIStatusError, match=why):
            ask(items, **changes)
    server.script = lambda call: Stop("max_tokens")
    assert ask([HELLO]).incomplete_details.reason == "max_output_tokens"


def test_the_responses_stream_satisfies_the_sdks_accumulator(server, codex):
    server.script = lambda call: Tools(("read", {}), text="looking")
    with codex.responses.stream(model="gpt", input="hello", store=False) as stream:
        assert stream.get_final_response().output_text == "looking"


def test_chat(server, codex):
    message = codex.chat.completions.create(model="any", messages=[HELLO]).choices[0].message
    results = [{"role": "tool", "tool_call_id": tool.id, "content": "r"} for tool in message.tool_calls]
    history = [HELLO, message.to_dict(), *results]
    with codex.chat.completions.stream(model="any", messages=history, stream_options={"include_usage": True}) as stream:
        final = stream.get_final_completion()
    assert (final.choices[0].message.content, final.usage.completion_tokens) == ('{"a": "r+r"}', 3)
    server.context_window = 10
    for messages, why in [(history[:-1], "followed by"), ([HELLO] * 20, "context size")]:
        with pytest.raises(openai.BadRequestError, match=why):
            codex.chat.completions.create(model="any", messages=messages)


def test_gemini(server, gemini):
    config = {
        "system_instruction": "be brief",
        "response_mime_type": "application/json",
        "response_json_schema": SCHEMA,
        "tools": [{"function_declarations": [{"name": "read", "parameters_json_schema": SCHEMA}]}],
    }
    turn = gemini.generate_content(model="g", contents="hello", config=config).candidates[0].content
    results = types.UserContent([types.Part.from_function_response(name="read", response={"output": "r"})] * 2)
    history = [types.UserContent("hello"), turn, results]
    chunks = gemini.generate_content_stream(model="g", contents=history, config=config)
    assert "".join(chunk.text for chunk in chunks) == '{"a": "r+r"}'
    call = server.calls[-1]
    assert (call.text, call.tools, call.schema) == ("be brief\nhello\nr\nr", ["read"], SCHEMA)
    turn.parts[0].thought_signature = None
    with pytest.raises(genai.errors.ClientError, match="thought_signature"):
        gemini.generate_content(model="g", contents=history, config=config)
    server.script = lambda call: Stop("blocked")
    assert gemini.generate_content(model="g", contents="hello").prompt_feedback.block_reason
    server.script = lambda call: StreamError()
    with pytest.raises(genai.errors.ServerError):
        list(gemini.generate_content_stream(model="g", contents="hello"))


def test_garbage_is_a_200(server, http):
    server.script = lambda call: Garbage()
    response = http.post(f"{server.url}/v1/chat/completions", json={"messages": [HELLO]})
    assert (response.status_code, response.content[:6]) == (200, b"<html>")


def test_a_broken_script_is_raised_at_exit(http):
    started = time.monotonic()
    with pytest.raises(ZeroDivisionError), ModelServer(lambda call: 1 / 0) as server:
        assert http.post(f"{server.url}/v1/chat/completions", json={"messages": [HELLO]}).status_code == 500
    assert time.monotonic() - started < 5
