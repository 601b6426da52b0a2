
const screenPoll = 1000

// opencode 2.x loads this in each pane, and tells it of every pane's sessions.
// A session is this pane's while it is on screen, and until the turn that it
// was left in has ended.
export default {
  id: "muster.tui",
  setup(ctx) {
    const running = new Set()
    // A session can come on screen in mid-turn, and whatever shows it at work needs the turn's end too.
    const showsWork = /^(session\.(execution\.started|step\.started|retry\.scheduled)|permission\.asked|form\.created)$/
    const toolNames = new Map()
    let agent
    const reportAccess = async (id, { data, location }) => {
      const listed = await ctx.client.agent.list({ location })
      const found = (listed.data ?? listed).find((candidate) => (candidate.id ?? candidate.name) === data.agent)
      if (agent === `${id} ${data.agent}`) sendAccess(id, found.permissions)
    }
    const reply = ({ id, sessionID, fields }, { reject, reply: decision, message, answer }) => {
      if (!fields) return ctx.client.permission.reply({ sessionID, requestID: id, decision, message })
      if (reject) return ctx.client.session.form.cancel({ sessionID, formID: id, message })
      return ctx.client.session.form.reply({ sessionID, formID: id, answer })
    }
    const hear = (event) => {
      // A request can close after its session has left this pane.
      quietly(() => settle(event))
      const id = sessionOf(event)
      const root = rootOf(id)
      if (!id || (root !== rootOf(ctx.ui.router.current()?.sessionID) && !running.has(root) && !running.has(id))) return
      // A new session can delegate before the next look at the screen.
      if (id === root && !running.has(id)) look(false)
      if (showsWork.test(event.type)) running.add(id)
      else if (event.type.startsWith("session.execution.")) running.delete(id)
      // A call's name and its input come in separate events.
      if (event.type === "session.tool.input.started") toolNames.set(event.data.id, event.data.name)
      if (event.type === "session.tool.called") {
        event = { ...event, data: { ...event.data, name: toolNames.get(event.data.id) } }
        toolNames.delete(event.data.id)
        noteCall(id, event.data.id, event.data.name, event.data.input)
      }
      forward(event, event.location?.directory ?? process.cwd())
      quietly(() => offer(event, reply))
      // muster forgets a thread's access at each prompt, since the user may have changed its agent.
      if (event.type === "session.inbox.enqueued") agent = undefined
      if (event.type === "session.step.started" && id === root && agent !== `${id} ${event.data.agent}`) {
        agent = `${id} ${event.data.agent}`
        reportAccess(id, event).catch(() => {})
      }
    }
    const inFront = () => {
      const thread = rootOf(ctx.ui.router.current()?.sessionID)
      return thread && { thread }
    }
    const deliver = (sessionID, text) => ctx.client.session.synthetic({ sessionID, text, description: "Delegated tasks ended" })
    const look = listenForEndings(inFront, deliver)
    const checkInFront = ({ thread }) => {
      if (thread !== inFront()?.thread) throw new Error("its pane has changed to another conversation")
    }
    const handlers = {
      ring: () => look(true),
      async prompt(order, reply) {
        checkInFront(order)
        const outcome = running.has(order.thread) ? "queued" : "sent"
        await ctx.client.session.prompt({ sessionID: order.thread, text: order.text, delivery: "queue" })
        reply(outcome)
        // From here on it is opencode's own.
        reply("sent")
      },
      async interrupt(order, reply) {
        if (!running.has(order.thread)) throw new Error("no turn is running")
        await ctx.client.session.interrupt({ sessionID: order.thread })
        reply("sent")
      },
    }
    let stop, stopRelay, timer
    quietly(() => {
      announce(process.cwd())
      stop = ctx.data.listen(({ details }) => quietly(() => hear(details)))
      stopRelay = relay("opencode", handlers)
      // No event says that another session has come on screen. Looking costs one call within this process.
      timer = setInterval(look, screenPoll)
      timer.unref?.()
    })
    return () => {
      quietly(() => stop?.())
      quietly(() => stopRelay?.())
      clearInterval(timer)
      quietly(() => withdraw(reply))
    }
  },
}
