# Published packages, and what `check` says of each. `npm run corpus` compares, and `-- --update` rewrites the figures.
#
# id        Its id in a report: a plugin's own, or any short name for a server.
# batch     The packages of a kind share one `check`. Name a batch for one that would collide with another.
# args, env What a server is started with. For gptme, `args` are the built-in tools to check.
# truth     "healthy", or the fault. It is model-labelled, from the package's source.
# kitFault  Why the kit is known to be wrong: it gives a healthy package an error, or a faulty one none.
# figures   Tools and handlers by verdict, and findings by severity and code.

openclaw: 2026.9.6
# No dependency that was published after this day is installed.
dependenciesAsOf: 2027-01-01

packages:
  - name: "@mem0/openclaw-mem0"
    version: 1.0.16
    kind: openclaw-plugin
    id: openclaw-mem0
    batch: large-plugins
    truth: It keeps the current session in one variable, so two conversations at once share their memories.
    figures:
      error state-shared: 2
      handlers dispatched: 4
      handlers unprobed: 3
      tools broken: 2
      tools dispatched: 6
      warning grant-needed: 2

  - name: "@askjo/camofox-browser"
    version: 1.17.0
    kind: openclaw-plugin
    id: camofox-browser
    truth: Its command reads arguments, but is registered as one that takes none.
    figures:
      error handler-dropped: 1
      handlers broken: 1
      handlers dispatched: 3
      tools dispatched: 10
      tools refused: 1
      warning bad-result: 1

  - name: "@calltelemetry/openclaw-linear"
    version: 0.9.29
    kind: openclaw-plugin
    id: openclaw-linear
    truth: It reads the config through a function that OpenClaw has removed.
    kitFault: The one call that gets there catches the TypeError, which is only a warning.
    figures:
      handlers dispatched: 12
      handlers refused: 7
      handlers unprobed: 3
      tools dispatched: 1
      tools refused: 14
      warning grant-needed: 2
      warning handler-dropped: 1
      warning parameter-undeclared: 3
      warning tool-crashed: 1

  - name: "@openclaw/feishu"
    version: 2026.9.5
    kind: openclaw-plugin
    id: feishu
    batch: large-plugins
    truth: healthy
    figures:
      handlers dispatched: 5
      handlers refused: 1
      handlers unprobed: 3
      tools dispatched: 11
      tools refused: 1
      tools unprobed: 2
      warning bad-schema: 3
      warning parameter-undeclared: 11

  - name: "@openclaw/synology-chat"
    version: 2026.9.4
    kind: openclaw-plugin
    id: synology-chat
    truth: healthy
    figures:
      handlers dispatched: 1
      handlers refused: 1
      handlers unprobed: 1

  - name: "@ollama/openclaw-web-search"
    version: 0.2.2
    kind: openclaw-plugin
    id: openclaw-web-search
    truth: It is published as TypeScript alone, and its manifest lists neither tool.
    figures:
      error load-failed: 1
      error undeclared-tool: 2
      tools broken: 2

  - name: "@robertogongora/graphiti"
    version: 0.6.2
    kind: openclaw-plugin
    id: graphiti
    truth: It is published as TypeScript alone, and its manifest lists neither tool.
    figures:
      error load-failed: 1

  - name: simmer-automaton
    version: 0.7.2
    kind: openclaw-plugin
    id: simmer-automaton
    truth: Its manifest asks for no activation, and its service calls require in an ES module.
    figures:
      error handler-dropped: 2
      handlers broken: 2
      handlers dispatched: 1
      warning grant-needed: 1
      warning handler-failed: 1

  - name: "@gekkocompany/orchestra"
    version: 0.3.22
    kind: openclaw-plugin
    id: orchestra
    truth: healthy
    figures:
      handlers dispatched: 1

  - name: "@happycastle/oh-my-openclaw"
    version: 0.21.3
    kind: openclaw-plugin
    id: oh-my-openclaw
    truth: Its manifest lists none of its tools, and asks for no activation.
    figures:
      error handler-dropped: 20
      error undeclared-tool: 8
      handlers broken: 20
      handlers dispatched: 3
      tools broken: 8
      warning grant-needed: 2

  - name: "@jiggai/recipes"
    version: 0.5.2
    kind: openclaw-plugin
    id: recipes
    truth: healthy
    figures:
      handlers dispatched: 3

  - name: "@modelcontextprotocol/server-everything"
    version: 2026.8.31
    kind: npm-server
    id: everything
    truth: One tool runs only as a task, which OpenClaw cannot do.
    figures:
      error not-offered: 1
      tools broken: 1
      tools dispatched: 12
      warning bad-result: 3
      warning failure-hidden: 1

  - name: "@modelcontextprotocol/server-filesystem"
    version: 2026.8.31
    kind: npm-server
    id: filesystem
    args:
      - .
    truth: healthy
    figures:
      tools dispatched: 10
      tools refused: 4

  - name: "@modelcontextprotocol/server-memory"
    version: 2026.8.31
    kind: npm-server
    id: memory
    truth: healthy
    figures:
      tools dispatched: 8
      tools refused: 1

  - name: "@modelcontextprotocol/server-sequential-thinking"
    version: 2026.8.31
    kind: npm-server
    id: sequential-thinking
    truth: healthy
    figures:
      tools dispatched: 1

  - name: "@modelcontextprotocol/server-github"
    version: 2025.4.8
    kind: npm-server
    id: github
    truth: healthy
    figures:
      tools dispatched: 21
      tools refused: 5

  - name: "@modelcontextprotocol/server-gitlab"
    version: 2025.4.25
    kind: npm-server
    id: gitlab
    env: { GITLAB_PERSONAL_ACCESS_TOKEN: made-up-token }
    truth: It imports zod without depending on it, and with zod 4 its schemas come out empty.
    figures:
      error load-failed: 1
      tools broken: 9

  - name: "@modelcontextprotocol/server-slack"
    version: 2025.4.25
    kind: npm-server
    id: slack
    truth: healthy
    figures:
      tools dispatched: 8

  - name: "@modelcontextprotocol/server-brave-search"
    version: 0.6.2
    kind: npm-server
    id: brave-search
    env: { BRAVE_API_KEY: made-up-key }
    truth: healthy
    figures:
      tools refused: 2
      warning nothing-proven: 1

  - name: "@modelcontextprotocol/server-google-maps"
    version: 0.6.2
    kind: npm-server
    id: google-maps
    env: { GOOGLE_MAPS_API_KEY: made-up-key }
    truth: healthy
    figures:
      tools dispatched: 7

  - name: "@notionhq/notion-mcp-server"
    version: 2.5.2
    kind: npm-server
    id: notion
    truth: healthy
    figures:
      tools dispatched: 24

  - name: mcp-hello-world
    version: 1.1.2
    kind: npm-server
    id: hello-world
    truth: healthy
    figures:
      tools dispatched: 3

  - name: tavily-mcp
    version: 0.2.22
    kind: npm-server
    id: tavily
    truth: healthy
    figures:
      tools dispatched: 5

  - name: "@upstash/context7-mcp"
    version: 4.1.1
    kind: npm-server
    id: context7
    truth: healthy
    figures:
      tools dispatched: 2

  - name: mcp-server-time
    version: 2026.10.19
    kind: pypi-server
    id: time
    truth: healthy
    figures:
      tools dispatched: 2

  - name: mcp-server-git
    version: 2026.10.19
    kind: pypi-server
    id: git
    truth: healthy
    figures:
      tools dispatched: 8
      tools refused: 4

  - name: mcp-server-fetch
    version: 2026.10.24
    kind: pypi-server
    id: fetch
    truth: healthy
    figures:
      tools dispatched: 1

  - name: mcp-server-sqlite
    version: 2025.4.25
    kind: pypi-server
    id: sqlite
    args:
      - --db-path
      - ":memory:"
    truth: It sets no upper bound on mcp, and uses decorators that mcp 2 has removed.
    figures:
      error load-failed: 1

  - name: mcp-server-calculator
    version: 0.2.1
    kind: pypi-server
    id: calculator
    truth: healthy
    figures:
      tools refused: 1
      warning nothing-proven: 1

  - name: duckduckgo-mcp-server
    version: 0.7.0
    kind: pypi-server
    id: duckduckgo
    truth: healthy
    figures:
      tools dispatched: 2
      tools refused: 1
      warning failure-hidden: 1

  - name: mcp-text-editor
    version: 1.0.2
    kind: pypi-server
    id: text-editor
    truth: It sets no upper bound on mcp, and uses decorators that mcp 2 has removed.
    figures:
      error load-failed: 1

  - name: gptme
    version: 0.35.1
    kind: gptme-builtins
    id: gptme
    args:
      - todo
      - progress
      - vent
      - form
      - elicit
      - choice
    truth: Several built-in tools lose the input of a native call.
    figures:
      error arguments-ignored: 5
      tools broken: 5
      tools dispatched: 1
