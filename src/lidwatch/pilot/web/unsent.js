// The decisions that are not on disk yet. Each is kept in the browser until the server has it.
//
// The server takes an id only once, so any tab may send any of them, as often as it must.

const PREFIX = "lidwatch decision ";
const RETRY_MS = 1000;
const ANSWER_MS = 15000;

/** Gives the status and the body. The status is 0 if no answer came. */
export async function ask(path, body) {
  const headers = { "content-type": "application/json" };
  const options = body ? { method: "POST", headers, body: JSON.stringify(body) } : {};
  try {
    const answer = await fetch(path, { ...options, signal: AbortSignal.timeout(ANSWER_MS) });
    const text = await answer.text();
    const isJson = answer.headers.get("content-type") === "application/json";
    return [answer.status, isJson ? JSON.parse(text) : { detail: text }];
  } catch {
    return [0, { detail: "lidwatch does not answer. If it was stopped, start the review again." }];
  }
}

export const pause = () => new Promise((resume) => setTimeout(resume, RETRY_MS));

export class Unsent {
  /** In the order in which they were made. One that another tab overtook has `theirs`. */
  all = [];
  trouble = "";
  #isSending = false;

  /** `onAnswer` hears what an episode counts as on the server. */
  constructor(isKnown, onAnswer, onChange) {
    Object.assign(this, { isKnown, onAnswer, onChange });
    addEventListener("beforeunload", (event) => this.all.length && event.preventDefault());
    addEventListener("storage", ({ key, newValue }) => {
      if (!key?.startsWith(PREFIX) || newValue) return;
      // Another tab has settled this one's conflict.
      this.all = this.all.filter((own) => !own.theirs || PREFIX + own.id !== key);
      onChange();
    });
  }

  /** Take over what this tab left before a reload, and what other tabs have left. */
  adopt() {
    const held = new Set(this.all.map((own) => PREFIX + own.id));
    const names = Object.keys(localStorage).filter(
      (own) => own.startsWith(PREFIX) && !held.has(own),
    );
    const left = names.map((name) => JSON.parse(localStorage.getItem(name)));
    this.all.push(...left.filter((own) => own && this.isKnown(own.key)));
    this.all.sort((a, b) => a.order - b.order);
    this.#send();
  }

  /** The newest one about an episode that still stands a chance. */
  about(key) {
    return this.all.findLast((own) => own.key === key && !own.theirs);
  }

  put(decision) {
    const order = Math.max(Date.now(), ...this.all.map((own) => own.order + 1));
    const made = { ...decision, id: crypto.randomUUID(), order };
    for (const own of this.all) if (own.key === made.key && own.theirs) this.drop(own);
    this.all.push(made);
    try {
      localStorage.setItem(PREFIX + made.id, JSON.stringify(made));
    } catch {
      // With the browser's own store full, the warning on leaving the page still guards it.
    }
    this.#send();
  }

  drop(decision) {
    this.all = this.all.filter((own) => own !== decision);
    localStorage.removeItem(PREFIX + decision.id);
  }

  async #send() {
    if (this.#isSending) return;
    this.#isSending = true;
    while (this.all.some((own) => !own.theirs)) {
      // A folder that cannot be written holds up only its own episodes.
      const stuck = new Set();
      for (const decision of this.all.filter((own) => !own.theirs))
        if (!stuck.has(decision.key) && !(await this.#sendOne(decision))) stuck.add(decision.key);
      if (stuck.size) await pause();
    }
    this.#isSending = false;
    this.trouble = "";
    this.onChange();
  }

  async #sendOne(decision) {
    const [status, answer] = await ask(`/api/episodes/${decision.key}`, decision);
    const isAnswered = status === 200 || status === 409;
    if (status === 200) this.drop(decision);
    else if (status === 409) decision.theirs = answer.theirs;
    else this.trouble = answer.detail;
    if (isAnswered) this.onAnswer(decision.key, answer.judgement ?? answer.theirs);
    this.onChange();
    return isAnswered;
  }
}
