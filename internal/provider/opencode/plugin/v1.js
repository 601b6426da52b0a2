
// opencode 1.x calls server() in the pane's own process, or in `opencode serve`. 2.x calls setup() in
// its shared service, which knows no pane; muster-tui/tui.js serves that line.
export default {
  id: "muster",
  setup() {},
  async server(input) {
    const directory = input?.directory ?? process.cwd()
    quietly(() => announce(directory))
    let lastCall
    // A running tool reports again with each piece of its output.
    const repeats = (part) => {
      if (part?.type !== "tool") return false
      if (part.state?.status === "completed" || part.state?.status === "error") return Boolean(part.state.time?.compacted)
      if (part.state?.status !== "running" || part.callID === lastCall) return true
      lastCall = part.callID
      return false
    }
    const reportAccess = async (id) => {
      let rules = []
      try {
        const [session, agents] = await Promise.all([input.client.session.get({ path: { id } }), input.client.app.agents()])
        rules = [...agents.data.find((agent) => agent.name === session.data.agent).permission, ...(session.data.permission ?? [])]
      } catch {}
      sendAccess(rootOf(id), rules)
      await new Promise((resolve) => waiters.push(resolve))
    }
    // 1.x does not say which thread is on screen, so the one that was prompted last stands for it.
    let thread, latest
    const inFront = async () => {
      if (thread) return { thread }
      if (latest === undefined) {
        latest = ""
        const threads = (await input.client.session.list()).data.filter((session) => !session.parentID)
        latest = threads.sort((a, b) => b.time.updated - a.time.updated)[0]?.id ?? ""
      }
      return { latest }
    }
    // Without its agent, a session in Plan would run as Build.
    const deliver = async (id, text) => {
      const { agent } = (await input.client.session.get({ path: { id } })).data
      const { error } = await input.client.session.promptAsync({ path: { id }, body: { agent, parts: [{ type: "text", text }] } })
      if (error) throw error
    }
    const look = listenForEndings(inFront, deliver)
    const busy = new Set()
    // A server has a plugin for each project.
    const checkOwn = async (id) => {
      const { data } = await input.client.session.get({ path: { id } })
      if (data?.directory !== directory && data?.projectID !== input.project?.id) throw new Error("opencode has no such conversation here")
    }
    let stopRelay
    quietly(() => {
      stopRelay = relay("opencode", {
        ring: () => look(true),
        async prompt(order, reply) {
          await checkOwn(order.thread)
          const outcome = busy.has(order.thread) ? "queued" : "sent"
          await deliver(order.thread, order.text)
          reply(outcome)
          // From here on it is opencode's own.
          reply("sent")
        },
        async interrupt(order, reply) {
          if (!busy.has(order.thread)) throw new Error("no turn is running")
          await input.client.session.abort({ path: { id: order.thread } })
          reply("sent")
        },
      })
      setTimeout(look, offerPause).unref?.()
    })
    // The plugin's client has methods for neither questions nor a rejection's message.
    const reply = (request, { reject, ...body }) => {
      const path = request.questions ? "question" : "permission"
      return input.client._client.post({ url: `/${path}/${encodeURIComponent(request.id)}/${reject ? "reject" : "reply"}`, body })
    }
    return {
      async dispose() {
        quietly(() => withdraw(reply))
        quietly(() => stopRelay?.())
      },
      async "chat.message"(message) {
        quietly(() => (thread = rootOf(message.sessionID)))
        look()
      },
      async event({ event }) {
        quietly(() => repeats(event.properties?.part) || forward(event, directory))
        quietly(() => settle(event))
        quietly(() => {
          const { sessionID, status } = event.properties
          if (event.type === "session.status") status.type === "idle" ? busy.delete(sessionID) : busy.add(sessionID)
        })
        quietly(() => input.client._client.post && offer(event, reply))
      },
      // A server runs many threads, and 1.x does not tell a command which of them it belongs to.
      async "shell.env"(call, output) {
        quietly(() => {
          if (call.sessionID) output.env.OPENCODE_SESSION_ID = rootOf(call.sessionID)
        })
      },
      // 1.x tells an MCP server nothing of its caller. Only calls that go to muster wait for muster.
      async "tool.execute.before"(call, output) {
        try {
          noteCall(call.sessionID, call.callID, call.tool, output.args)
          const ours = /^muster_(delegate_task|task_status|task_cancel|task_apply|task_diff|task_ask|workflow_update|workflow_status)$/.test(call.tool)
          if (ours) output.args.caller = rootOf(call.sessionID)
          if (call.tool === "muster_delegate_task" || /\bmuster\s+delegate\b/.test(output.args.command ?? "")) {
            await Promise.race([reportAccess(call.sessionID), new Promise((resolve) => setTimeout(resolve, hookTimeout))])
          }
        } catch {}
      },
    }
  },
}
