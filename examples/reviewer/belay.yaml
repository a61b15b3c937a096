agents:
  reviewer:
    # With no model, Belay uses the provider whose key is set, or else fake:fake.
    # model: deepseek:deepseek-flash
    workspace: ./workspace
    tools: ./tools.ts
    # Each pull request has a session, and so a checkout of its own.
    isolation: session
    # Anyone may have written the pull request. Its code runs here, with no network and none of the server's variables.
    sandbox: bubblewrap
    # Nor can its text send code to a web address, or leave a note for the next review.
    web: false
    memory: false
channels:
  github:
    kind: github
    agent: reviewer
    token: $secret:GITHUB_TOKEN
    secret: $secret:GITHUB_WEBHOOK_SECRET
    # The logins of the people who may ask for a review, with the capitals that GitHub shows.
    allow: [YOUR_LOGIN]
auth:
  apiKeys:
    - { key: "$secret:REVIEWER_KEY", user: admin }
