// The page of `lidwatch review`.

import { showStatus } from "./dom.js";
import { Outbox } from "./outbox.js";
import { Page } from "./page.js";
import { ReviewResult } from "./review_result.js";
import { ReviewView } from "./review_view.js";
import { ask } from "./server.js";

try {
  const results = (await ask("results")).map((row) => new ReviewResult(row));
  const page = new Page(new Outbox(results.map((result) => result.labelsPath)));
  page.openView("events", new ReviewView(page, results));
} catch (error) {
  showStatus("storing", error.message, true);
}
