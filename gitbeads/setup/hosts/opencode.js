// Written by `git beads setup opencode`. It passes OpenCode's events to gitbeads, and the recap back.
import { execFile } from "node:child_process"

function bridge(cwd) {
  const recaps = new Map()
  const parents = new Map()
  const said = new Map()
  const send = (id, event, more = {}) =>
    new Promise((resolve) => {
      const args = ["beads", "hooks", "agent", "opencode", "SCOPE"]
      const child = execFile("git", args, { cwd, timeout: 30000 }, (_error, output) => {
        try {
          resolve(JSON.parse(output).context ?? "")
        } catch {
          resolve("")
        }
      })
      const who = parents.has(id) ? { session_id: parents.get(id), agent_id: id } : { session_id: id }
      child.stdin.on("error", () => {})
      child.stdin.end(JSON.stringify({ hook_event_name: event, cwd, ...who, ...more }))
    })
  const recap = (id) => {
    if (!recaps.has(id)) recaps.set(id, send(id, "SessionStart", { source: "startup" }))
    return recaps.get(id)
  }
  return {
    recap,
    said,
    parents,
    prompt: (id, prompt) => recap(id).then(() => send(id, "UserPromptSubmit", { prompt })),
    tool: (id, name, input, result) =>
      send(id, "PostToolUse", { tool_name: name, tool_input: input, tool_response: result }),
    idle: (id) => send(id, "Stop", { last_assistant_message: said.get(id) }),
    compact: (id) =>
      recaps.set(id, send(id, "PreCompact").then(() => send(id, "SessionStart", { source: "compact" }))),
  }
}

const textOf = (parts) =>
  typeof parts === "string" ? parts : (parts ?? []).map((part) => part.text ?? "").join("\n")

export default {
  id: "gitbeads",

  // OpenCode 1
  async server({ directory }) {
    const beads = bridge(directory)
    return {
      "chat.message": async ({ sessionID }, { parts }) => {
        await beads.prompt(sessionID, textOf(parts.filter((part) => !part.synthetic)))
      },
      "experimental.chat.system.transform": async ({ sessionID }, { system }) => {
        const text = sessionID && (await beads.recap(sessionID))
        if (text) system.push(text)
      },
      "experimental.text.complete": async ({ sessionID }, { text }) => {
        beads.said.set(sessionID, text)
      },
      "tool.execute.after": async ({ sessionID, tool, args }, result) => {
        const outcome = { output: result.output, exit_code: result.metadata?.exit }
        const memories = await beads.tool(sessionID, tool, args, outcome)
        if (memories) result.output += `\n\n${memories}`
      },
      event: async ({ event: { type, properties } }) => {
        if (type === "session.idle") await beads.idle(properties.sessionID)
        if (type === "session.compacted") beads.compact(properties.sessionID)
        if (type === "session.created" && properties.info.parentID)
          beads.parents.set(properties.info.id, properties.info.parentID)
      },
    }
  },

  // OpenCode 2
  async setup(context) {
    const beads = bridge(context.location.directory)
    await context.session.hook("prompt", async ({ sessionID, prompt }) => {
      await beads.prompt(sessionID, prompt.text)
    })
    await context.session.hook("context", async ({ sessionID, system }) => {
      const text = await beads.recap(sessionID)
      if (text) system.push({ type: "text", text })
    })
    await context.session.hook("compaction", ({ sessionID }) => {
      beads.compact(sessionID)
    })
    await context.session.hook("experimental.idle", async ({ sessionID }) => {
      await beads.idle(sessionID)
    })
    await context.tool.hook("execute.after", async ({ sessionID, tool, input, result, error }) => {
      const outcome = result
        ? { output: textOf(result.content), exit_code: result.metadata?.exit }
        : { error: true, output: error?.message }
      await beads.tool(sessionID, tool, input, outcome)
    })
  },
}
