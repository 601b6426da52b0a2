// Written by `muster install pi`, and removed by `muster uninstall pi`.
// It hands Pi's events to `muster hook pi`, in order, takes the prompts that you send from muster,
// and wakes Pi when tasks that it delegated end. It never throws and changes no event. Pi waits for it only as it
// quits, for half a second at most, so that its last events are not lost.
import { spawn } from "node:child_process"

const muster = MUSTER_BINARY

// The members that muster reads of each event. Others can hold the whole conversation.
const wanted = {
  session_start: ["reason"],
  session_shutdown: ["reason"],
  session_info_changed: ["name"],
  session_before_tree: [],
  session_tree: [],
  user_bash: ["command"],
  session_before_compact: ["reason"],
  session_compact: ["reason"],
  session_compact_failed: ["reason"],
  model_select: [],
  input: ["text", "source"],
  before_agent_start: ["messageType", "prompt"],
  agent_start: [],
  agent_before_settle: ["outcome"],
  agent_settled: ["aborted"],
  message_end: ["message"],
  tool_execution_start: ["toolCallId", "toolName", "args"],
  tool_execution_update: ["toolCallId", "toolName", "args", "partialResult"],
  tool_execution_end: ["toolCallId", "toolName", "isError", "result"],
  ui_prompt_start: ["kind", "title"],
  ui_prompt_end: ["kind"],
}
const wantedOnBus = ["subagent:async-started", "subagent:async-complete", "subagent:foreground-complete", "subagent:process-terminal"]
// These are bulky or secret, at any depth.
const unwanted = new Set(["messages", "mission", "nestedRoute", "artifactPaths", "toolCalls", "thinking", "thinkingSignature", "edits"])

// Limits on what is queued, on what one hook gets, and on each string.
const mostQueued = 2000
const mostInBatch = 50
const longestText = 20_000
// Times, in milliseconds.
const hookTimeout = 5000
const quitWait = 500
const startWait = 8000
const settleWait = 50
const updatePause = 200
const summaryPoll = 300

// /reload loads this file again, and the events of both copies must stay in order.
const outbox = (globalThis[Symbol.for("muster.outbox")] ??= { queue: [], sending: false, waiters: [] })

function quietly(work) {
  try {
    return work()
  } catch {}
}

// A throw from a timer would crash Pi, and a timer must not keep it from exiting.
function later(work, delay) {
  const timer = setTimeout(() => quietly(work), delay)
  timer.unref?.()
  return timer
}

// Resolves to what one of muster's commands prints, or to "" if it fails in any way.
function run(command, input, timeout) {
  return new Promise((resolve) => {
    let printed = ""
    const child = spawn(muster, [command, "pi"], { stdio: ["pipe", command === "hook" ? "ignore" : "pipe", "ignore"] })
    const timer = later(() => {
      resolve("")
      child.kill("SIGKILL")
    }, timeout)
    const finish = (code) => {
      clearTimeout(timer)
      resolve(code === 0 ? printed : "")
    }
    child.on("error", finish).on("close", finish)
    child.stdout?.setEncoding("utf8").on("error", () => {}).on("data", (piece) => (printed += piece))
    child.stdin.on("error", () => {}).end(input)
    for (const handle of [child, child.stdin, child.stdout]) handle?.unref?.()
  }).catch(() => "")
}

// A long text keeps both its ends.
function brief(key, value) {
  if (unwanted.has(key)) return undefined
  if (typeof value !== "string" || value.length <= longestText) return value
  return `${value.slice(0, longestText / 2)}\n[… cut by muster's extension …]\n${value.slice(-longestText / 2)}`
}

async function flush() {
  if (outbox.sending) return
  outbox.sending = true
  while (outbox.queue.length > 0) {
    const batch = outbox.queue.splice(0, mostInBatch).map((event) => quietly(() => JSON.stringify(event, brief)))
    await run("hook", `[${batch.filter(Boolean).join(",")}]`, hookTimeout)
  }
  outbox.sending = false
  for (const resolve of outbox.waiters.splice(0)) resolve()
}

// Events come in bursts, and one hook takes a whole burst. Of a call's updates, only the newest matters.
function send(event) {
  const isUpdate = event.type === "tool_execution_update"
  const last = outbox.queue.at(-1)
  if (isUpdate && last?.type === event.type && last.toolCallId === event.toolCallId) {
    outbox.queue[outbox.queue.length - 1] = event
    return
  }
  if (outbox.queue.push(event) > mostQueued) outbox.queue.shift()
  later(flush, isUpdate ? updatePause : 0)
}

// The hook knows its agent as its parent, so it must run before Pi has gone.
function drained() {
  let timer
  return new Promise((resolve) => {
    timer = setTimeout(resolve, quitWait)
    outbox.waiters.push(resolve)
    flush()
  }).finally(() => clearTimeout(timer))
}

// Pi's events name no session. Any of these can throw while one is being replaced.
function describe(pi, ctx, type) {
  const frequent = type === "tool_execution_update"
  return {
    sessionId: quietly(() => ctx.sessionManager.getSessionId()),
    sessionFile: quietly(() => ctx.sessionManager.getSessionFile()),
    cwd: quietly(() => ctx.cwd),
    model: quietly(() => ctx.model.id),
    name: type === "session_start" ? quietly(() => pi.getSessionName()) : undefined,
    contextUsage: frequent ? undefined : quietly(() => ctx.getContextUsage()),
  }
}

function forward(pi, type, event, ctx) {
  const ofSubagent = event.toolName === "subagent"
  if (type === "tool_execution_update" && !ofSubagent) return
  if (type === "message_end" && event.message.role !== "assistant") return
  if (type === "session_before_tree" && !event.preparation?.userWantsSummary) return
  const chosen = Object.fromEntries(wanted[type].map((member) => [member, event[member]]))
  if (!ofSubagent) delete chosen.result
  send({ ...chosen, type, ctx: describe(pi, ctx, type) })
}

// A summary for /tree that fails or is cancelled ends with no event, so this makes one.
function reportEndOfSummary(pi, ctx) {
  later(() => (ctx.isIdle() ? forward(pi, "session_tree", {}, ctx) : reportEndOfSummary(pi, ctx)), summaryPoll)
}

// Takes prompts and muster's messages for one thread. Both wait here while a turn runs, since Esc would
// drop a message that Pi has queued, and put a prompt into what the user is typing.
function listen(pi, ctx) {
  const thread = ctx.sessionManager.getSessionId()
  const request = JSON.stringify({ thread, mode: ctx.mode })
  const held = []
  // handed is the prompt whose turn has yet to start.
  let handed, stopped
  const isFree = () => !stopped && !handed && ctx.isIdle()
  const handOn = () => {
    if (held.length === 0 || !isFree()) return
    const { text, reply } = (handed = held.shift())
    handed.timer = later(() => {
      handed = undefined
      reply("refused", "Pi started no turn with it; its pane may say why")
      handOn()
    }, startWait)
    pi.sendUserMessage(text, { deliverAs: "followUp" })
  }
  const checkThread = (order) => {
    if (order.thread !== thread) throw new Error("its pane has changed to another conversation")
  }
  const stopRelay = relay("pi", {
    // muster rings again for as long as its message waits.
    async ring() {
      const content = isFree() && (await run("wake", request, 4 * hookTimeout))
      if (content) await pi.sendMessage({ customType: "muster", content, display: true }, { triggerTurn: true, deliverAs: "followUp" })
    },
    prompt(order, reply) {
      checkThread(order)
      if (!isFree()) reply("queued")
      held.push({ text: order.text, reply })
      handOn()
    },
    interrupt(order, reply) {
      checkThread(order)
      if (ctx.isIdle()) throw new Error("no turn is running")
      ctx.abort()
      reply("sent")
    },
  })
  later(() => run("bell", request, hookTimeout), 0)
  return {
    hear(type) {
      if (type === "agent_start" && handed) {
        clearTimeout(handed.timer)
        handed.reply("sent")
        handed = undefined
      }
      // Pi is idle only once its handlers have returned.
      if (held.length > 0 && /^(agent_settled|session_compact|session_tree)/.test(type)) later(handOn, settleWait)
    },
    stop() {
      stopped = true
      stopRelay()
    },
  }
}

export default function (pi) {
  // A detached child of pi-subagents is part of its parent's row.
  if (process.env.PI_SUBAGENT_CHILD === "1") return
  let listening
  // Another extension can run a subagent in this process, which loads this one again. Only the first session is the row's.
  const self = Symbol()
  const isSubagent = () => outbox.lead !== undefined && outbox.lead !== self
  const handle = (type, event, ctx) => {
    if (type === "session_start" && (ctx.mode === "tui" || !isSubagent())) outbox.lead = self
    if (isSubagent()) return
    if (type === "session_shutdown") outbox.lead = undefined
    quietly(() => forward(pi, type, event, ctx))
    if (type === "session_before_tree" && event.preparation?.userWantsSummary) reportEndOfSummary(pi, ctx)
    if (type === "session_start" || type === "session_shutdown") listening?.stop()
    if (type === "session_start" && ctx.mode === "tui") listening = listen(pi, ctx)
    listening?.hear(type)
    if (type === "session_shutdown" && event.reason === "quit") return drained()
  }
  for (const type of Object.keys(wanted)) {
    quietly(() => pi.on(type, (event, ctx) => quietly(() => handle(type, event, ctx))))
  }
  for (const bus of wantedOnBus) {
    quietly(() => pi.events.on(bus, (event) => quietly(() => isSubagent() || send({ ...event, bus }))))
  }
}
