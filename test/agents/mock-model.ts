// A model that speaks the wire formats of the three providers, and follows a script.
import { once } from "node:events";
import { createServer, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { text as readText } from "node:stream/consumers";
import { setTimeout } from "node:timers/promises";

/** What matters of a request, in any of the formats. */
interface Conversation {
  /** The text of the last user message that has an order. */
  prompt: string;
  /** The tool results that came after it. */
  results: number;
  /** Whether it asks only for a title. */
  aside: boolean;
}

/** A reply in one format. Text comes in pieces. */
interface Reply {
  text(piece: string): void;
  end(): void;
  /** Calls the provider's shell tool, in a way that needs an approval, and ends. */
  shell(command: string): void;
  /** Calls any tool, and ends. Only Claude's format has it. */
  tool?(name: string, input: object): void;
}

type Send = (data: any) => void;

const ORDER = /\bplease (make|call|hold|count|say) ([\w.-]+)/g;
/** No model answers sooner. Claude Code signals nothing of a turn that fits into one of its frames. */
const LATENCY_MS = 300;
let ids = 0;

function lastPrompt(messages: any[], textOf: (message: any) => string, isResult: (message: any) => boolean) {
  // Agents add user messages of their own, such as a skill's text, before and after the prompt.
  const at = messages.findLastIndex((message) => textOf(message).match(ORDER));
  return {
    prompt: at < 0 ? "" : textOf(messages[at]),
    results: messages.slice(at + 1).filter(isResult).length,
  };
}

function userText(role: string, parts: any) {
  if (role !== "user") return "";
  return typeof parts === "string"
    ? parts
    : parts
        .map((part: any) => part.text ?? "")
        .join("\n")
        .trim();
}

function anthropic(body: any, send: Send): [Conversation, Reply] {
  const usage = { input_tokens: 1, output_tokens: 1 };
  const message = {
    id: `msg_${++ids}`,
    type: "message",
    role: "assistant",
    model: body.model,
    content: [],
    usage,
  };
  send({ type: "message_start", message });
  let open = false;
  const start = (content_block: object) => send({ type: "content_block_start", index: 0, content_block });
  const delta = (delta: object) => send({ type: "content_block_delta", index: 0, delta });
  const stop = (stop_reason: string) => {
    send({ type: "content_block_stop", index: 0 });
    send({ type: "message_delta", delta: { stop_reason }, usage });
    send({ type: "message_stop" });
  };
  const tool = (name: string, input: object) => {
    start({ type: "tool_use", id: `toolu_${++ids}`, name, input: {} });
    delta({ type: "input_json_delta", partial_json: JSON.stringify(input) });
    stop("tool_use");
  };
  const asked = lastPrompt(
    body.messages,
    ({ role, content }) => userText(role, content),
    ({ content }) => Array.isArray(content) && content.some((part) => part.type === "tool_result"),
  );
  return [
    { ...asked, aside: !body.tools?.length },
    {
      text(text) {
        if (!open) start({ type: "text", text: "" });
        open = true;
        delta({ type: "text_delta", text });
      },
      end: () => stop("end_turn"),
      shell: (command) => tool("Bash", { command }),
      tool,
    },
  ];
}

function openai(body: any, send: Send): [Conversation, Reply] {
  const id = `resp_${++ids}`;
  send({ type: "response.created", response: { id } });
  let whole = "";
  const message = () => ({
    ...{ type: "message", role: "assistant", id: `msg_${id}` },
    content: [{ type: "output_text", text: whole }],
  });
  const finish = (item: object) => {
    send({ type: "response.output_item.done", item });
    send({ type: "response.completed", response: { id } });
  };
  const asked = lastPrompt(
    body.input,
    ({ role, content }) => userText(role, content),
    ({ type }) => type === "function_call_output",
  );
  return [
    { ...asked, aside: Boolean(body.text?.format) },
    {
      text(delta) {
        if (!whole) send({ type: "response.output_item.added", item: message() });
        whole += delta;
        send({ type: "response.output_text.delta", delta });
      },
      end: () => finish(message()),
      shell(cmd) {
        const call = { cmd, sandbox_permissions: "require_escalated", justification: "May I?" };
        finish({ type: "function_call", name: "exec_command", call_id: id, arguments: JSON.stringify(call) });
      },
    },
  ];
}

function google(body: any, send: Send): [Conversation, Reply] {
  const part = (part: object, finishReason?: string) =>
    send({ candidates: [{ content: { role: "model", parts: [part] }, finishReason }] });
  const asked = lastPrompt(
    body.contents,
    ({ role, parts }) => userText(role, parts),
    ({ parts }) => parts.some((part: any) => part.functionResponse),
  );
  return [
    { ...asked, aside: false },
    {
      text: (text) => part({ text }),
      end: () => part({ text: "" }, "STOP"),
      shell: (command) => part({ functionCall: { name: "run_shell_command", args: { command } } }, "STOP"),
    },
  ];
}

const FORMATS = { "/v1/messages": anthropic, "/v1/responses": openai, ":streamGenerateContent": google };

/**
 * Obeys the last "please VERB WORD" in a prompt: "make FILE" runs `touch FILE`; "hold WORD" says a part, and waits for
 * `release`; "count N" says N numbered lines; "say WORD" says "Said WORD". "call TOOL JSON" calls that tool.
 * Anything else gets "Noted".
 */
export class MockModel {
  /** The conversation requests so far, with their whole bodies. */
  readonly requests: { prompt: string; body: string }[] = [];
  url = "";
  private held: (() => void)[] = [];
  private readonly server = createServer(async (request, response) => {
    const { pathname } = new URL(request.url!, this.url);
    const format = Object.entries(FORMATS).find(([ending]) => pathname.endsWith(ending))?.[1];
    const body = await readText(request);
    if (format) await this.answer(format, body, response);
    else response.writeHead(404).end();
  });

  async start() {
    await once(this.server.listen(0, "127.0.0.1"), "listening");
    this.url = `http://127.0.0.1:${(this.server.address() as AddressInfo).port}`;
    return this;
  }

  release() {
    for (const resume of this.held.splice(0)) resume();
  }

  close() {
    this.server.close().closeAllConnections();
  }

  private async answer(format: typeof google, body: string, response: ServerResponse) {
    response.writeHead(200, { "content-type": "text/event-stream" });
    const [{ prompt, results, aside }, reply] = format(JSON.parse(body), (data) =>
      response.write(`${data.type ? `event: ${data.type}\n` : ""}data: ${JSON.stringify(data)}\n\n`),
    );
    if (!aside) this.requests.push({ prompt, body });
    await setTimeout(LATENCY_MS);
    const [, verb, word] = [...prompt.matchAll(ORDER)].at(-1) ?? [];
    if (!aside && verb === "make" && results === 0) {
      reply.shell(`touch ${word}`);
    } else if (!aside && verb === "call" && results === 0) {
      reply.tool!(word!, JSON.parse(/please call \S+ (.*)/.exec(prompt)![1]!));
    } else {
      if (aside) reply.text('{"title":"A mock conversation"}');
      else if (verb === "make") reply.text(`Made ${word}`);
      else if (verb === "say") reply.text(`Said ${word}`);
      else if (verb === "count") for (let n = 1; n <= Number(word); n++) reply.text(`Old line ${n}\n\n`);
      else if (verb === "hold") {
        reply.text(`Holding ${word}\n\nand more\n\n`);
        await new Promise<void>((resume) => this.held.push(resume));
        reply.text(`Released ${word}`);
      } else reply.text("Noted");
      reply.end();
    }
    response.end();
  }
}
