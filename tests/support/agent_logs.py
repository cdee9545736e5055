"""One story in each framework's format. A writer takes the task and steps, and gives records."""

import json
from typing import NamedTuple


class Ran(NamedTuple):
    thought: str
    command: str
    output: str
    failed: bool


TASK = "Make the café's tests pass."
STEPS = [Ran("First the tests.", "make check", "2 failed", True), Ran("Look.", "ls", "a.c", False)]
STUCK = [Ran("Trying again.", "make check", "2 failed: no such file", True)] * 30


def say(role, content, **more):
    return {"role": role, "content": content, **more}


def text(words):
    return [{"type": "text", "text": words}]


def call(n, step):
    arguments = json.dumps({"command": step.command})
    return {"id": f"c{n}", "type": "function", "function": {"name": "bash", "arguments": arguments}}


def use(n, step):
    return {"type": "tool_use", "id": f"c{n}", "name": "bash", "input": {"command": step.command}}


def result(n, step):
    about = {"tool_use_id": f"c{n}", "is_error": step.failed}
    return {"type": "tool_result", "content": text(step.output), **about}


def each(steps, write):
    return [record for n, step in enumerate(steps) for record in write(n, step)]


def chat(task, steps, write):
    return [say("system", "Use the shell."), say("user", task), *each(steps, write)]


def with_calls(n, step):
    output = "Error: " * step.failed + step.output
    reply = say("assistant", step.thought, tool_calls=[call(n, step)])
    return [reply, say("tool", output, tool_call_id=f"c{n}")]


def anthropic(task, steps):
    def write(n, step):
        blocks = [{"type": "thinking", "thinking": "Hm."}, *text(step.thought), use(n, step)]
        return [say("assistant", blocks), say("user", [result(n, step)])]

    return chat(task, steps, write)


def swe_agent(task, steps):
    trajectory = [
        {"thought": s.thought, "action": s.command, "observation": "Error: " * s.failed + s.output}
        for s in steps
    ]
    history = [say("user", "An example.", is_demo=True), say("user", task, agent="main")]
    return [{"trajectory": trajectory, "history": history, "info": {}}]


def mini_swe_agent_1(task, steps):
    def write(n, step):
        output = f"<returncode>{step.failed:d}</returncode>\n<output>\n{step.output}</output>"
        return [
            say("assistant", f"{step.thought}\n\n```bash\n{step.command}\n```"),
            say("user", output),
        ]

    return chat(task, steps, write)


def mini_swe_agent_2(task, steps):
    def write(n, step):
        output = f'{{\n  "returncode": {step.failed:d}, "output": "{step.output}"}}'
        return [with_calls(n, step)[0], say("tool", output, tool_call_id=f"c{n}")]

    messages = [*chat(task, steps, write), say("exit", "Submitted")]
    return [{"messages": messages, "trajectory_format": "mini-swe-agent-1.1"}]


def openhands_events(task, steps):
    def write(n, step):
        about = {"source": "agent", "tool_call_metadata": {"tool_call_id": f"c{n}"}}
        extras = {"metadata": {"exit_code": int(step.failed)}}
        return [
            {"action": "run", "args": {"command": step.command, "thought": step.thought}, **about},
            {"observation": "agent_state_changed", "content": "", "extras": {}},
            {"observation": "run", "content": step.output, "extras": extras, **about},
        ]

    opening = {"source": "user", "action": "message", "args": {"content": task}}
    return [opening, {"source": "user", "action": "recall", "args": {}}, *each(steps, write)]


def openhands_output(task, steps):
    return [{"instance_id": "a-1", "instruction": task, "history": openhands_events(task, steps)}]


def openhands_sdk(task, steps):
    def write(n, step):
        about = {"source": "agent", "tool_name": "bash", "tool_call_id": f"c{n}"}
        seen = {"content": text(step.output), "is_error": False, "exit_code": int(step.failed)}
        made = call(n, step)["function"]
        return [
            {"kind": "ActionEvent", "thought": text(step.thought), "tool_call": made, **about},
            {"kind": "ObservationEvent", "observation": seen, **about},
        ]

    opening = {"kind": "MessageEvent", "source": "user", "llm_message": say("user", text(task))}
    return [{"kind": "SystemPromptEvent", "source": "agent"}, opening, *each(steps, write)]


def openhands_text(task, steps):
    def write(n, step):
        made = f"<function=bash>\n<parameter=command>{step.command}</parameter>\n</function>"
        end = f"[Command finished with exit code {step.failed:d}]"
        output = f"EXECUTION RESULT of [bash]:\n{step.output}\n{end}"
        return [say("assistant", f"{step.thought}\n\n{made}"), say("user", output)]

    rule = "-" * 21
    start, end = (f"{rule} {each}NEW TASK DESCRIPTION {rule}" for each in ("", "END OF "))
    return chat(f"An example.\n{start}\n{task}\n{end}\nKeep to the format.", steps, write)


def openhands_completion(task, steps):
    other = [say("user", "An example."), say("assistant", "Not this form.")]
    return [{"messages": other, "fncall_messages": chat(task, steps, with_calls)}]


def ag2(task, steps):
    def write(n, step):
        how = "1 (execution failed)" if step.failed else "0 (execution succeeded)"
        return [
            say("user", f"{step.thought}\n```sh\n{step.command}\n```", name="coder"),
            say("assistant", f"exitcode: {how}\nCode output: {step.output}", name="proxy"),
        ]

    return [{"chat_history": [say("assistant", task, name="proxy"), *each(steps, write)]}]


def autogen(task, steps):
    def write(n, step):
        answer = {"call_id": f"c{n}", "content": step.output, "is_error": step.failed}
        contents = {
            "ThoughtEvent": step.thought,
            "ToolCallRequestEvent": [{"id": f"c{n}", **call(n, step)["function"]}],
            "ToolCallExecutionEvent": [answer],
            "ToolCallSummaryMessage": step.output,
        }
        return [{"type": kind, "source": "coder", "content": c} for kind, c in contents.items()]

    return [{"type": "TextMessage", "source": "user", "content": task}, *each(steps, write)]


def autogen_team(task, steps):
    members = {"coder": {}, "Manager": {"message_thread": autogen(task, steps)}}
    return [{"type": "TeamState", "agent_states": members}]


def tau_bench(task, steps):
    return [{"task_id": 3, "trial": 0, "reward": 0.0, "traj": chat(task, steps, with_calls)}]


def tau_bench_react(task, steps):
    def write(n, step):
        action = json.dumps({"name": "bash", "arguments": {"command": step.command}})
        output = "API output: " + "Error: " * step.failed + step.output
        return [say("assistant", f"{step.thought}\nAction:\n{action}"), say("user", output)]

    return [{"task_id": 3, "trial": 0, "traj": chat(task, steps, write)}]


def claude_line(role, content, reply="", **more):
    message = say(role, content, id=reply, usage={"input_tokens": 9, "output_tokens": 4})
    return {"type": role, "sessionId": "s", "message": message, **more}


def claude_code(task, steps):
    def write(n, step):
        blocks = [{"type": "thinking", "thinking": "Hm."}, *text(step.thought), use(n, step)]
        lines = [claude_line("assistant", [block], f"m{n}") for block in blocks]
        return [*lines, claude_line("user", [result(n, step)])]

    return [
        {"type": "summary", "summary": "Earlier."},
        claude_line("user", "A note for the model.", isMeta=True),
        claude_line("user", "<command-name>/clear</command-name>"),
        claude_line("user", task),
        *each(steps, write),
    ]


def codex(task, steps):
    def item(**payload):
        return {"type": "response_item", "payload": payload}

    def twice(role, kind, words):
        event = {"type": "event_msg", "payload": {"type": kind, "message": words}}
        return [event, item(type="message", **say(role, [{"type": "input_text", "text": words}]))]

    def write(n, step):
        output = f"Exit code: {step.failed:d}\nWall time: {n} seconds\nOutput:\n{step.output}"
        return [
            item(type="reasoning", summary=[], content=None),
            *twice("assistant", "agent_message", step.thought),
            item(type="function_call", call_id=f"c{n}", **call(n, step)["function"]),
            item(type="function_call_output", call_id=f"c{n}", output=output),
        ]

    return [
        {"type": "session_meta", "payload": {"id": "s"}},
        item(type="message", **say("user", "<environment_context>a</environment_context>")),
        *reversed(twice("user", "user_message", task)),
        *each(steps, write),
    ]


def codex_exec(task, steps):
    def write(n, step):
        ran = {"command": step.command, "aggregated_output": step.output, "exit_code": +step.failed}
        return [
            {"type": "item.completed", "item": {"type": "agent_message", "text": step.thought}},
            {"type": "item.started", "item": {"type": "command_execution", **ran}},
            {"type": "item.completed", "item": {"type": "command_execution", **ran}},
        ]

    return [{"type": "thread.started", "thread_id": "t"}, *each(steps, write)]


def otlp_span(span_id, start, attributes, parent="", trace="t1", **more):
    pairs = [{"key": key, "value": {"stringValue": value}} for key, value in attributes.items()]
    ids = {"traceId": trace, "spanId": span_id, "parentSpanId": parent}
    return {**ids, "startTimeUnixNano": str(start), "attributes": pairs, **more}


def otlp(task, steps):
    """Each model call is sent the history again, and is recorded by two nested spans."""
    sent, spans = [{"role": "user", "parts": [{"type": "text", "content": task}]}], []
    for n, step in enumerate(steps):
        made = {"type": "tool_call", "id": f"c{n}", **call(n, step)["function"]}
        reply = {"role": "assistant", "parts": [{"type": "text", "content": step.thought}, made]}
        model = {
            "gen_ai.input.messages": json.dumps(sent),
            "gen_ai.output.messages": json.dumps([reply]),
        }
        tool = {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.call.id": f"c{n}"}
        tool["gen_ai.tool.call.result"] = step.output
        spans += [
            otlp_span(f"o{n}", 7 * n, model),
            otlp_span(f"i{n}", 7 * n + 1, model, f"o{n}"),
            otlp_span(f"t{n}", 7 * n + 2, tool, status={"code": 2 * step.failed}),
        ]
        answer = {"type": "tool_call_response", "id": f"c{n}", "response": step.output}
        sent = [*sent, reply, {"role": "tool", "parts": [answer]}]
    return [{"resourceSpans": [{"scopeSpans": [{"spans": spans[::-1]}]}]}]


def jaeger(task, steps):
    """OpenLLMetry's indexed attributes, and no tool spans."""
    tags = {"gen_ai.prompt.0.role": "user", "gen_ai.prompt.0.content": task}
    for n, message in enumerate(each(steps, with_calls), 1):
        for made in message.pop("tool_calls", []):
            fields = {"id": made["id"], **made["function"]}
            message |= {f"tool_calls.0.{key}": value for key, value in fields.items()}
        tags |= {f"gen_ai.prompt.{n}.{key}": value for key, value in message.items()}
    pairs = [{"key": key, "value": value} for key, value in sorted(tags.items())]
    return [{"data": [{"spans": [{"traceID": "t", "spanID": "s", "startTime": 1, "tags": pairs}]}]}]


def gemini_lines(task, steps):
    def write(n, step):
        said = {"id": f"m{n}", "type": "gemini", "content": step.thought}
        made = {"id": f"c{n}", "name": "run_shell_command", "args": {"command": step.command}}
        output = f"Output: {step.output}\nError: (none)\nProcess Group PGID: {n}"
        answer = {"functionResponse": {"response": {"output": output}}}
        ran = made | {"status": "error" if step.failed else "success", "result": [answer]}
        return [said, *[said | {"toolCalls": [ran]}] * 2, {"$set": {"lastUpdated": "now"}}]

    opening = [{"id": "i", "type": "info", "content": "Signed in."}]
    opening.append({"id": "u", "type": "user", "content": [{"text": task}]})
    return [{"sessionId": "s", "projectHash": "h"}, *opening, *each(steps, write)]


def gemini_session(task, steps):
    about, *records = gemini_lines(task, steps)
    return [about | {"messages": [*{r["id"]: r for r in records if "id" in r}.values()]}]


def gemini_stream(task, steps):
    def write(n, step):
        said = {"type": "message", "role": "assistant", "delta": True}
        call = {"tool_name": "run_shell_command", "parameters": {"command": step.command}}
        ended = {"status": "error" if step.failed else "success", "output": step.output}
        return [
            *(said | {"content": piece} for piece in (step.thought[:2], step.thought[2:])),
            {"type": "tool_use", "tool_id": f"c{n}", **call},
            {"type": "tool_result", "tool_id": f"c{n}", **ended},
        ]

    asked = {"type": "message", "role": "user", "content": task}
    return [{"type": "init", "session_id": "s"}, asked, *each(steps, write), {"type": "result"}]


FOLLOWABLE = [
    gemini_stream,
    gemini_lines,
    gemini_session,
    anthropic,
    swe_agent,
    mini_swe_agent_1,
    mini_swe_agent_2,
    openhands_events,
    openhands_output,
    openhands_sdk,
    openhands_text,
    openhands_completion,
    ag2,
    autogen,
    autogen_team,
    tau_bench,
    tau_bench_react,
    claude_code,
    codex,
    codex_exec,
]
WRITERS = [*FOLLOWABLE, otlp, jaeger]


def lines(records):
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)
