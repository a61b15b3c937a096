# The agent that the figures in docs/eval.md were measured with. Its limits keep a run on one CPU core short.
agents:
  smol:
    model:
      model: smollm2-1.7b-instruct
      baseURL: http://127.0.0.1:8080/v1
      contextWindow: 8192
      maxOutputTokens: 64
      temperature: 0
      extraBody: { parallel_tool_calls: false }
    maxIters: 2
    # At temperature 0, a second attempt would give the same reply.
    retry: { attempts: 1, idleTimeoutMs: 300000 }
    # The model invents addresses, and no case needs the web.
    permissions: { deny: ["web_fetch(*)"] }
