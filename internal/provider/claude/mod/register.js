// Written by `muster install claude`, and removed by `muster uninstall claude`.
// It hands Claude the prompts that you send from muster, and ends a turn when you ask for that there.
// It changes no event, and Claude never waits for it.
const muster = MUSTER_BINARY

// A call that is not settled by then, in milliseconds, waits behind a turn or a dialog.
const enterWait = 1500

// The id of the main conversation's turn, while one runs.
let turn

async function prompt($, order, reply) {
  // Claude refuses a leading slash, which it would take for a command.
  const text = order.text.replace(/^(?=\s*\/)/, "Task: ")
  let settled = false
  const entering = $.prompt.submit({ text, asUser: true }).finally(() => (settled = true))
  void $.clock.sleep(turn ? 100 : enterWait).then(() => settled || reply("queued"), () => {})
  const { drop } = await entering
  if (drop !== undefined) throw new Error(`Claude dropped it (${drop})`)
  await reply("sent")
}

async function carryOut($, order, reply) {
  if (order.kind === "ring") return
  if (order.thread !== (await $.session.id())) throw new Error("its pane has changed to another conversation")
  if (order.kind === "prompt") return prompt($, order, reply)
  if (!turn) throw new Error("no turn of its own is running")
  await $.turn.abort({ turnId: turn })
  await reply("sent")
}

async function relay($) {
  const { token } = await $.process.open({ argv: [muster, "relay", "claude"] })
  let unread = ""
  for (;;) {
    const piece = await $.process.read({ token })
    if (piece.exit) return $.process.close({ token })
    if (piece.stream !== "stdout") continue
    const lines = (unread + piece.text).split("\n")
    unread = lines.pop()
    for (const line of lines) {
      const order = JSON.parse(line)
      const reply = (outcome, reason) =>
        $.process.send({ token, text: JSON.stringify({ id: order.id, outcome, reason }) + "\n" }).catch(() => {})
      carryOut($, order, reply).catch((error) => reply("refused", String(error?.message ?? error)))
    }
  }
}

export function register(on) {
  on("session.start", async ($, e, next) => {
    const started = await next(e)
    if (e.isInteractive) relay($).catch(() => {})
    return started
  })
  on("turn.start", ($, e, next) => {
    if (e.agentId === undefined) turn = e.turnId
    return next(e)
  })
  on("turn.complete", ($, e, next) => {
    if (e.turnId === turn) turn = undefined
    return next(e)
  })
}
