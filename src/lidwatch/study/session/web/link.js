// The page's link to lidwatch: the session's clock, its hold on the session, and saving.
// A message stays in the browser's storage until lidwatch has it on the disk, so it outlives
// both the tab and the command. Every request names its session, and no other takes it.

const CLOCK_PROBES = 9, BEAT_MS = 1000, PATIENCE_MS = 10_000;
const NOT_YOURS = 409, ANOTHER_SESSION = 410;
const TAB = crypto.randomUUID(), STORED = `lidwatch ${SESSION.key} `;
const outbox = new Map(), troubles = new Set();
let clockOffsetMs = 0, clockOwner = null, delivery = null, isFinished = false;
let progress = null; // of each step, as lidwatch last gave it
let stopped = null; // why this tab gives no more tasks

const sessionTimeS = (pageMs) => (pageMs + clockOffsetMs) / 1000;
const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

// The status is 0 if no reply came. With `keepalive`, the request outlives the tab.
async function post(path, content = null, query = {}) {
  try {
    const reply = await fetch(`${path}?${new URLSearchParams({ session: SESSION.key, ...query })}`, {
      method: "POST", keepalive: true, body: content && JSON.stringify(content),
      headers: { "content-type": "application/json" }, signal: AbortSignal.timeout(PATIENCE_MS),
    });
    return { status: reply.status, ok: reply.ok, content: reply.ok ? await reply.json() : null };
  } catch {
    return { status: 0, ok: false };
  }
}

// A browser may refuse storage. The messages then last as long as the tab.
function withStorage(use) {
  try {
    return use();
  } catch {
    return null;
  }
}

function noteTrouble(name, isThere) {
  troubles[isThere ? "add" : "delete"](name);
  document.querySelector("#trouble").hidden = !troubles.size || stopped !== null;
}

function stop(reason) {
  if (stopped === reason || isFinished) return;
  stopped = reason;
  for (const part of document.querySelectorAll("main > *")) part.hidden = part.id !== reason;
}

// The quickest round trip bounds the error best.
async function syncClock() {
  let quickestMs = Infinity;
  for (let probe = 0; probe < CLOCK_PROBES; probe++) {
    const sentMs = performance.now(), reply = await post("clock"), tripMs = performance.now() - sentMs;
    if (!reply.ok) break;
    if (tripMs < quickestMs) {
      quickestMs = tripMs;
      clockOffsetMs = reply.content * 1000 - (sentMs + tripMs / 2);
    }
  }
  return quickestMs < Infinity;
}

let savedCount = 0;
function save(path, content) {
  // The names sort in the order of saving.
  const name = `${STORED}${Math.round(performance.timeOrigin)} ${String(savedCount++).padStart(8, "0")}`;
  outbox.set(name, { path, content, tab: TAB });
  withStorage(() => localStorage.setItem(name, JSON.stringify(outbox.get(name))));
  deliver();
}

// Tells whether all is on the disk, with what this session's other tabs left.
function deliver() {
  return (delivery ??= deliverInOrder().finally(() => { delivery = null; }));
}

async function deliverInOrder() {
  withStorage(() => {
    for (const name of Object.keys(localStorage)) {
      const text = name.startsWith(STORED) && !outbox.has(name) && localStorage.getItem(name);
      if (text) outbox.set(name, JSON.parse(text));
    }
  });
  while (outbox.size) {
    const name = [...outbox.keys()].sort()[0], { path, content, tab } = outbox.get(name);
    const { status, ok } = await post(path, content);
    if (status === ANOTHER_SESSION) stop("another-session");
    if (!ok && status !== NOT_YOURS) break;
    if (!ok && tab === TAB) stop("answered"); // it is on the disk, but set aside
    outbox.delete(name);
    withStorage(() => localStorage.removeItem(name));
  }
  noteTrouble("saving", outbox.size > 0);
  return !outbox.size;
}

// Tells whether this tab holds the session, on the clock of the command that runs now.
async function hold(take) {
  const { status, ok, content } = await post("hold", null, { tab: TAB, take });
  if (status === NOT_YOURS) stop("another-tab");
  if (status === ANOTHER_SESSION) stop("another-session");
  noteTrouble("link", !ok && !isFinished);
  if (!ok) return false;
  progress = content.progress;
  if (clockOwner !== content.started && await syncClock()) clockOwner = content.started;
  return clockOwner === content.started;
}

// The address is the same for everyone, so loading it again must not make one person the next.
async function confirmPerson() {
  const before = withStorage(() => sessionStorage.getItem("lidwatch session"));
  if (before && before !== SESSION.key) {
    const question = document.querySelector("#next-person");
    question.hidden = false;
    await new Promise((resolve) => question.querySelector("button").addEventListener("click", resolve));
    question.hidden = true;
  }
  withStorage(() => sessionStorage.setItem("lidwatch session", SESSION.key));
}

// Returns once this tab holds the session. `afterBeat` is called whenever that is confirmed.
async function join(afterBeat) {
  await confirmPerson();
  while (!(await deliver() && await hold(true))) await sleep(BEAT_MS);
  if (stopped) location.reload();
  (async () => {
    while (!isFinished) {
      await sleep(BEAT_MS);
      await deliver();
      if (isFinished || (stopped && stopped !== "another-session") || !await hold(false)) continue;
      if (stopped === "another-session") location.reload(); // its own session is back
      else afterBeat();
    }
  })();
}

async function askToEnd() {
  const { ok, status } = await post("finish");
  if (!ok && status !== ANOTHER_SESSION) setTimeout(askToEnd, BEAT_MS);
}

async function finish() {
  while (!await deliver()) await sleep(BEAT_MS);
  if (stopped) return false;
  // The command ends on this request, so its reply may be lost. All is saved either way.
  isFinished = true;
  noteTrouble("link", false);
  await askToEnd();
  return true;
}
