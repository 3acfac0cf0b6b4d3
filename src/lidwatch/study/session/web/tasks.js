// The tasks. Whatever is drawn in one animation frame reaches the screen as the next begins,
// so that frame's time is the onset. A key's time is the event's own, not when it was handled.

const LEAD_IN_MS = 1500, FALSE_START_MS = 100, PRACTICE_FEEDBACK_MS = 700, USUAL_RT_MS = 600;
const COUNTER = "Press the space bar as soon as the counter starts, and not before.";
const TEXTS = {
  pvt: ["Vigilance", COUNTER],
  pvt_b: ["Vigilance", COUNTER],
  srt: ["Reaction time", "Press the space bar as soon as the X appears, and not before."],
  stroop: ["Colours", "Press the key for the colour of the letters, whatever the word says. Be quick and right."],
  gonogo: ["Attention", "A white square will flash. Press the space bar at once when its hole is at the top, as here. Do nothing when the hole is at the bottom."],
  kss: ["Sleepiness", "How have you felt during the last five minutes?"],
};
const [words, stage, keys, scale] = ["words", "stage", "keys", "scale"].map((id) => document.getElementById(id));

let presses = [], hasFocus = true, frameMs = 1000 / 60, lastFrameMs = 0;
let focusLostMs = null; // when the page first lost focus since the person last pressed to go on
let positions = null; // this tab's own progress, by step

addEventListener("keydown", (event) => {
  if (event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
  // By the key's place, as the digits need Shift on some layouts.
  const key = event.code === "Space" ? "space" : Number(/^(?:Digit|Numpad)([1-9])$/.exec(event.code)?.[1]);
  if (!key) return;
  event.preventDefault();
  presses.push({ key, timeMs: event.timeStamp });
});
scale.addEventListener("click", (event) => {
  if (event.target.value) presses.push({ key: Number(event.target.value), timeMs: event.timeStamp });
});

function noteFocus(isFocused) {
  if (!isFocused) focusLostMs ??= performance.now();
  if (isFocused === hasFocus) return;
  hasFocus = isFocused;
  if (positions && !stopped && !isFinished) save("focus", { time_s: sessionTimeS(performance.now()), has_focus: hasFocus });
}
addEventListener("blur", () => noteFocus(false));
addEventListener("focus", () => noteFocus(true));
addEventListener("pagehide", () => noteFocus(false));
document.addEventListener("visibilitychange", () => noteFocus(!document.hidden && document.hasFocus()));

// In a tab that was stopped this never returns, which ends the tasks wherever they are.
async function nextFrame() {
  const nowMs = await new Promise((resolve) => requestAnimationFrame((ms) => stopped || resolve(ms)));
  if (nowMs - lastFrameMs < 2.5 * frameMs) frameMs += 0.1 * (nowMs - lastFrameMs - frameMs);
  return (lastFrameMs = nowMs);
}

// Returns in the frame whose drawing will be on the screen nearest to `timeMs`, or once `isDone` holds.
async function drawAt(timeMs, isDone = () => false, eachFrame = () => {}) {
  while (lastFrameMs + 1.5 * frameMs < timeMs && !isDone()) eachFrame(await nextFrame());
}

async function pressOf(isWanted) {
  presses = [];
  const wanted = () => presses.find(({ key }) => isWanted(key));
  await drawAt(Infinity, wanted);
  return wanted();
}

function draw(phase, text = "", style = "") {
  stage.dataset.phase = phase;
  stage.className = style;
  stage.textContent = text;
}

function say(...lines) {
  if (stopped) return;
  words.hidden = false;
  [...words.children].forEach((line, place) => { line.textContent = lines[place] ?? ""; });
}

function drawStimulus(task, trial) {
  if (task === "stroop") return draw("stimulus", trial.stimulus.toUpperCase(), trial.answer);
  if (task === "gonogo") return draw("stimulus", "", `square ${trial.condition}`);
  return draw("stimulus", task === "srt" ? "X" : "0");
}

function feedback(step, trial, { rt_ms: rtMs, response }) {
  if (step.task === "gonogo") return (trial.condition === "go") === (rtMs !== null) ? "Right" : "Wrong";
  if (step.task === "stroop") {
    if (rtMs === null) return "Too slow";
    return trial.block ? "" : response === trial.answer ? "Right" : "Wrong";
  }
  return rtMs < FALSE_START_MS ? "Too early" : step.task === "srt" ? "" : Math.round(rtMs);
}

// Plays one trial, and hands its outcome to `report` as soon as that is known. Losing focus ends
// it at once. If its stimulus had not been shown by then, nothing is reported and it comes again.
async function playTrial(step, trial, report) {
  const isStroop = step.task === "stroop", isPaced = step.exposure_ms !== null;
  const responseTo = ({ key }) => (isStroop ? COLOURS[key - 1] : key === "space" && key);
  const dueMs = lastFrameMs + frameMs + trial.wait_ms;
  let fromMs = isStroop ? Infinity : 0; // only in one-key tasks is there a false start
  const isAway = () => focusLostMs !== null;
  const press = () => presses.find((own) => own.timeMs >= fromMs && own.timeMs < (focusLostMs ?? Infinity) && responseTo(own));
  const isDone = () => press() || isAway();
  presses = [];
  draw("wait", isStroop ? "+" : "");
  await drawAt(dueMs, isDone);

  let onsetMs = dueMs, onsetFrameMs = null;
  const redraw = (nowMs) => animate(step, nowMs + frameMs - onsetMs);
  if (!press()) {
    if (isAway()) return;
    const drawnMs = lastFrameMs;
    drawStimulus(step.task, trial);
    onsetMs = await nextFrame();
    onsetFrameMs = onsetMs - drawnMs;
    if (isStroop) fromMs = onsetMs;
    await drawAt(onsetMs + step.limit_ms, isDone, redraw);
  }
  const first = press(), unanswered = isStroop || isPaced || isAway() ? null : step.limit_ms;
  const outcome = {
    onset_s: sessionTimeS(onsetMs),
    rt_ms: first ? first.timeMs - onsetMs : unanswered,
    response: first ? responseTo(first) : "",
    frame_ms: onsetFrameMs,
    focus_lost: !first && isAway(),
  };
  report(outcome);
  if (isPaced) await drawAt(onsetMs + step.limit_ms, isAway, redraw);
  if (isAway() || (isPaced && trial.block)) return;
  const text = feedback(step, trial, outcome);
  draw("feedback", text, typeof text === "string" ? "note" : "");
  await drawAt(lastFrameMs + frameMs + (isPaced ? PRACTICE_FEEDBACK_MS : step.feedback_ms), isAway);
}

function animate(step, shownMs) {
  if (stage.dataset.phase !== "stimulus") return;
  if (step.task.startsWith("pvt")) stage.textContent = Math.round(shownMs);
  else if (step.exposure_ms !== null && shownMs + frameMs / 2 >= step.exposure_ms) draw("blank");
}

function isOver(step, position) {
  return position.trial >= step.trials.length || position.elapsed_ms >= (step.duration_ms ?? Infinity);
}

// What comes next, and how long it takes.
function outlook(step, { trial: number, elapsed_ms: elapsedMs }) {
  const left = step.trials.slice(number), scored = left.filter(({ block }) => block);
  const trialMs = (trial) => (step.exposure_ms === null ? trial.wait_ms + USUAL_RT_MS + step.feedback_ms : step.limit_ms);
  const leftMs = step.duration_ms ? step.duration_ms - elapsedMs : scored.reduce((sum, trial) => sum + trialMs(trial), 0);
  const minutes = Math.round(leftMs / 60_000), practice = left.length - scored.length;
  const length = leftMs < 50_000 ? "less than a minute" : minutes === 1 ? "about a minute" : `about ${minutes} minutes`;
  if (practice) return `First ${practice === 1 ? "comes 1 trial" : `come ${practice} trials`} for practice. The test itself takes ${length}.`;
  if (!number) return `This takes ${length}.`;
  if (!step.trials[number - 1].block) return `Practice is over, and from now on your answers count. This takes ${length}.`;
  return `The test goes on where it stopped, and your answers count. It takes ${length} more.`;
}

async function instruct(step, place, isPaused) {
  const [title, text] = TEXTS[step.task], count = STEPS.length > 1 ? ` (${place + 1} of ${STEPS.length})` : "";
  const prompt = isPaused ? "Click on this page, then press the space bar to go on." : "Press the space bar to begin.";
  say(isPaused ? "Paused" : title + count, text, outlook(step, positions[place]), prompt);
  stage.hidden = step.task !== "gonogo";
  draw(isPaused ? "paused" : "instructions", "", stage.hidden ? "" : "square go");
  await pressOf((key) => key === "space");
  focusLostMs = null;
  words.hidden = true;
  stage.hidden = false;
  draw("lead-in");
  await drawAt(lastFrameMs + LEAD_IN_MS, () => focusLostMs !== null);
}

async function playStep(step, place) {
  const position = positions[place];
  const report = (outcome) => save("answer", { ...outcome, step: place, trial: position.trial++, elapsed_ms: position.elapsed_ms });
  if (isOver(step, position)) return;
  await syncClock();
  await nextFrame();
  stage.dataset.task = step.task;
  keys.hidden = step.task !== "stroop";
  if (step.task === "kss") return rate(report);

  // From one press of the space bar to a pause, the end of practice or the end of the task.
  for (let isPaused = false; !isOver(step, position); isPaused = focusLostMs !== null) {
    await instruct(step, place, isPaused);
    const startMs = lastFrameMs - position.elapsed_ms, isPractice = !step.trials[position.trial].block;
    while (!isOver(step, position) && focusLostMs === null && !step.trials[position.trial].block === isPractice) {
      await playTrial(step, step.trials[position.trial], (outcome) => {
        position.elapsed_ms = Math.round((focusLostMs ?? lastFrameMs + step.feedback_ms) - startMs);
        report(outcome);
      });
    }
  }
  stage.hidden = keys.hidden = true;
}

async function rate(report) {
  say(...TEXTS.kss, "", "Click your answer, or press its number.");
  await drawAt(lastFrameMs + LEAD_IN_MS / 3); // so that a late key of the last task is no rating
  scale.hidden = false;
  const { key, timeMs } = await pressOf((own) => own !== "space");
  scale.hidden = true;
  report({ onset_s: sessionTimeS(timeMs), rt_ms: null, response: key, frame_ms: null, focus_lost: false });
}

// Another browser may have delivered answers late. Those trials must not be asked again.
await join(() => progress.some((own, place) => own.trial > positions[place].trial) && location.reload());
positions = structuredClone(progress);
for (const [place, step] of STEPS.entries()) await playStep(step, place);
say("Saving", "Please keep this page open.");
if (await finish()) say("Finished", "Thank you. You may close this page.");
