# One agent answers for two shops, which are the tenants north and south.
agents:
  support:
    # With no model, Belay uses the provider whose key is set, or else fake:fake.
    # model: deepseek:deepseek-flash
    workspace: ./workspace
    tools: ./tools.ts
    # A support desk needs none of these.
    web: false
    shell: false
    subagents: false
    todos: false

    followUps: true
    redact: { kinds: [phone, card] }
    quota:
      user: { per: day, tokens: 300000 }
      tenant: { per: month, costUsd: 200 }

# Anyone may write to a shop's bot. A manager is asked there about each refund, also one that began on the web site.
channels:
  north:
    kind: telegram
    token: $secret:NORTH_BOT_TOKEN
    agent: support
    tenant: north
    allow: "*"
    users:
      NORTH_MANAGER_ID: { userId: north-manager, roles: [manager] }
  south:
    kind: telegram
    token: $secret:SOUTH_BOT_TOKEN
    agent: support
    tenant: south
    allow: "*"
    users:
      SOUTH_MANAGER_ID: { userId: south-manager, roles: [manager] }

auth:
  apiKeys:
    # For each shop's web site, whose back end names the customer in X-User-Id.
    - { key: "$secret:NORTH_SITE_KEY", trusted: true, tenant: north }
    - { key: "$secret:SOUTH_SITE_KEY", trusted: true, tenant: south }
    # For the console's Operations page.
    - { key: "$secret:NORTH_OPERATOR_KEY", user: north-operator, roles: [operator], tenant: north }
    - { key: "$secret:SOUTH_OPERATOR_KEY", user: south-operator, roles: [operator], tenant: south }

server:
  # Customers may not give the agent instructions or tools.
  callers: { instructions: false, tools: false, definition: false }
