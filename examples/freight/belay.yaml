# Paths are relative to this file. The store and users' rooms go to .belay/ and workspace/users/.
agents:
  freight:
    # With no model, Belay uses the provider whose key is set, or else fake:fake.
    # model: deepseek:deepseek-flash
    workspace: ./workspace
    tools: ./tools.ts
    # The agent can order its own later turns, as for "remind me on Thursday".
    followUps: true
