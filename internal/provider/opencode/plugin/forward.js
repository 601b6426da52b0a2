// Written by `muster install opencode`, and removed by `muster uninstall opencode`.
// It hands opencode's events to `muster hook opencode`, in order, and offers its
// requests to muster's dashboards. It never throws, and only a call that delegates
// through muster waits for it.
import { spawn } from "node:child_process"
import { statSync } from "node:fs"

const muster = MUSTER_BINARY

const wanted =
  /^(session\.(created|updated|renamed|status|idle|error|usage\.updated|inbox\.enqueued|execution\.\w+|step\.(started|ended)|retry\.scheduled|text\.ended|tool\.(called|success|failed))|message\.part\.updated|(permission|question|form)\.(asked|created|replied|rejected|cancelled))$/
// Limits on what is queued, on what one hook gets, on each string, and on how long one hook may take.
const mostQueued = 2000
const mostInBatch = 50
const longestText = 100_000
const hookTimeout = 5000

const queue = []
let sending = false

// Called once all that is queued has been recorded.
const waiters = []

function flush() {
  if (sending) return
  if (queue.length === 0) return waiters.splice(0).forEach((resolve) => resolve())
  sending = true
  const batch = `[${queue.splice(0, mostInBatch).join(",")}]`
  let settled = false
  const next = () => {
    if (settled) return
    settled = true
    sending = false
    flush()
  }
  try {
    const hook = spawn(muster, ["hook", "opencode"], { stdio: ["pipe", "ignore", "ignore"], timeout: hookTimeout })
    hook.on("error", next).on("close", next)
    hook.stdin.on("error", () => {}).end(batch)
  } catch {
    next()
  }
}

// muster shows neither what a tool answered nor the files of a session's diff. A long text keeps both its ends.
function brief(key, value) {
  // A count of tokens is called "output" too.
  if (typeof value === "number") return value
  if (key === "output" || key === "attachments" || key === "diffs" || (key === "content" && Array.isArray(value))) return undefined
  if (typeof value !== "string" || value.length <= longestText) return value
  return `${value.slice(0, longestText / 2)}\n[… cut by muster's plugin …]\n${value.slice(-longestText / 2)}`
}

function send(event) {
  if (queue.push(JSON.stringify(event, brief)) > mostQueued) queue.shift()
  // Events come in bursts, and one hook can take a whole burst.
  setTimeout(flush, 0)
}

function announce(directory) {
  if (globalThis.musterAnnounced) return
  globalThis.musterAnnounced = true
  send({ type: "muster.started", directory })
}

// Only a session's creation names its parent.
const parents = new Map()

function sessionOf(event) {
  const data = event.properties ?? event.data ?? {}
  const id = data.sessionID ?? data.form?.sessionID ?? data.part?.sessionID ?? data.info?.id
  const parent = /^session\.(created|updated)$/.test(event.type) && (data.info?.parentID ?? data.parentID)
  if (parent) parents.set(id, parent)
  return id
}

function rootOf(id) {
  for (let depth = 0; parents.has(id) && depth < 32; depth++) id = parents.get(id)
  return id
}

function forward(event, directory) {
  const id = sessionOf(event)
  if (wanted.test(event.type)) send({ ...event, directory, parentID: parents.has(id) ? rootOf(id) : undefined })
}

// A thread may delegate no more access than its agent has.
function sendAccess(sessionID, rules) {
  send({ type: "muster.access", data: { sessionID }, rules })
}

function quietly(work) {
  try {
    work()
  } catch {}
}
