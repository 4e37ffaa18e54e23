// Jobs through graphile-worker, which adds and runs them in this one process.
const { once } = require("node:events");
const { Logger, run } = require("graphile-worker");
const { LANES, addJobs, takeTurns } = require("./turns.js");

const logger = new Logger(() => (level, message) => {
  if (level === "error") console.error(message);
});

run({ concurrency: LANES, logger, taskList: { mail() {} } }).then((runner) => {
  const payloads = [];

  runner.events.on("job:complete", ({ job }) => payloads.push(job.payload));
  return takeTurns(async (count) => {
    await addJobs(count, (payload) => runner.addJob("mail", payload));
    while (payloads.length < count) await once(runner.events, "job:complete");
    return payloads.splice(0);
  });
});
