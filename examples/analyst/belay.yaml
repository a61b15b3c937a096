agents:
  analyst:
    # With no model, Belay uses the provider whose key is set, or else fake:fake.
    # model: deepseek:deepseek-flash
    workspace: ./workspace
    # Each conversation has its own files, and they are deleted with it.
    isolation: session
    # The model's code runs here, with no network, so it needs no approval.
    sandbox: { kind: bubblewrap, python: .venv, memoryMb: 2048 }
    shell: { env: { MPLCONFIGDIR: /tmp/matplotlib } }
    # Nothing from a workbook can be sent to a web address, or kept for another conversation.
    web: false
    memory: false
    deferred: { pin: [share_file] }
auth:
  apiKeys:
    - { key: "$secret:ANALYST_KEY", user: ana }
server:
  callers: { instructions: false, tools: false, definition: false }
