/**
 * One turn of the loop that a user would write by hand over `fetch`: no checks, no retries, nothing stored.
 * `messages` grows in place. Resolves to the answer.
 */
export async function baselineTurn({ model, baseURL }, messages, { tools = [], onText } = {}) {
  const specs = tools.map(({ name, description, input }) => ({
    type: "function",
    function: { name, description, parameters: input },
  }));
  for (;;) {
    const response = await fetch(`${baseURL}/chat/completions`, {
      method: "POST",
      headers: { "content-type": "application/json" },
      body: JSON.stringify({ model, stream: true, messages, tools: specs.length ? specs : undefined }),
    });
    const { content, calls } = await readReply(response, onText);
    messages.push({ role: "assistant", content, tool_calls: calls.length ? calls : undefined });
    if (!calls.length) return content;
    for (const call of calls) {
      const tool = tools.find(({ name }) => name === call.function.name);
      const result = await tool.run(JSON.parse(call.function.arguments));
      messages.push({ role: "tool", tool_call_id: call.id, content: result });
    }
  }
}

async function readReply(response, onText) {
  const decoder = new TextDecoder();
  const calls = [];
  let content = "";
  let rest = "";
  for await (const bytes of response.body) {
    const lines = (rest + decoder.decode(bytes, { stream: true })).split("\n");
    rest = lines.pop();
    for (const line of lines) {
      if (!line.startsWith("data: ") || line === "data: [DONE]") continue;
      const delta = JSON.parse(line.slice(6)).choices[0]?.delta;
      if (delta?.content) {
        content += delta.content;
        onText?.(delta.content);
      }
      for (const { index, id, function: piece } of delta?.tool_calls ?? []) {
        calls[index] ??= { id, type: "function", function: { name: piece.name, arguments: "" } };
        calls[index].function.arguments += piece.arguments ?? "";
      }
    }
  }
  return { content, calls };
}
